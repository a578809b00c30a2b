/** Holds what the fleet's workers wrote down, and what its clients saw, against what the database has. */
import { isDeepStrictEqual } from "node:util";
import { groupBy } from "./groups.ts";
import { BRANCHING, JOBS, type SeenOfJobs } from "./jobs.ts";
import type { Stored, StoredRun } from "./stored.ts";
import type { Beginning } from "./workers.ts";

const WORKER_WENT = /was lost|has left|stopped it midway|has gone|No worker is online|Every worker left/;

/** Work that must not repeat or cannot move fails with its worker, and an item that nobody mended dies. */
function isRightlyFailed({ kind, name, status, attempts, fanOut, input }: StoredRun): boolean {
  if (status !== "FAILED") return false;
  if (kind === "RETRY") return !input.isMended;
  const failures = attempts.filter((task) => task.status.startsWith("FAILED"));
  const isExcused = [fanOut, ...failures].every((one) => WORKER_WENT.test(one?.reason ?? ""));
  return ["once", "broadcast"].includes(name) && isExcused;
}

function pathsFrom(path: string, [count = 0, ...deeper]: number[]): string[] {
  return [path, ...Array.from({ length: count }, (_, index) => pathsFrom(`${path}.${index}`, deeper)).flat()];
}

/** The parts of a run as workers name them, and of those the ones that give its results. */
function partsOf({ name, fanOut, attempts }: StoredRun): { all: string[]; leaves: string[] } {
  if (name === "mapped") {
    const paths = pathsFrom("root", BRANCHING);
    return { all: [...paths, "reduce"], leaves: paths.filter((path) => !paths.includes(`${path}.0`)) };
  }
  const isBroadcast = name === "broadcast";
  const total = isBroadcast ? (fanOut?.width ?? 0) : (JOBS.find((job) => job.name === name)?.shards ?? 1);
  // A broadcast passes over a worker that had gone before its turn.
  const isSkipped = (index: number) =>
    isBroadcast && attempts.some((task) => task.status === "SKIPPED" && task.name.endsWith(`_${index}`));
  const all = Array.from({ length: total }, (_, index) => (isSkipped(index) ? [] : `${index}/${total}`)).flat();
  return { all, leaves: all };
}

function* aboutParts(run: StoredRun, begun: Beginning[]): Generator<string> {
  const counted = begun.filter(({ token }) =>
    run.attempts.some((task) => task.status === "COMPLETED" && task.token === token),
  );
  const tokensOf = (part: string) => counted.filter((one) => one.part === part).map(({ token }) => token);
  const { all, leaves } = partsOf(run);
  for (const part of new Set(counted.map((one) => one.part))) {
    if (tokensOf(part).length > Number(all.includes(part))) yield `extra part: ${run.id} counts ${part} too often`;
  }
  if (run.status !== "COMPLETED") return;
  for (const part of all) if (tokensOf(part).length === 0) yield `lost part: ${run.id} completed without ${part}`;
  const given: string[] = (run.output.results ?? [run.output]).flatMap(({ token }) => token ?? []);
  if (!isDeepStrictEqual(given.sort(), leaves.flatMap(tokensOf).sort()))
    yield `wrong output: ${run.id} has ${JSON.stringify(run.output)}`;
}

function* aboutHandOuts(run: StoredRun, begun: Beginning[]): Generator<string> {
  const workers = new Set<string>();
  for (const [name, attempts] of groupBy(run.attempts, (task) => task.name)) {
    const own = begun.filter(({ taskId }) => attempts.some(({ id }) => id === taskId));
    const fences = own.map(({ fence }) => fence);
    if (new Set(fences).size < own.length) yield `doubled fence: ${name} was begun under ${fences.join()}`;
    if (run.name === "once" && own.length > 1) yield `begun twice: ${name} must not repeat`;
    for (const { id, token, fence } of attempts.filter(({ status }) => status === "COMPLETED")) {
      const source = own.find((one) => one.taskId === id && one.token === token);
      if (source?.fence !== Math.max(fence, ...fences))
        yield `stale result: ${name} has that of fence ${source?.fence}, and was begun under ${fences.join()}`;
    }
    if (run.name !== "broadcast") continue;
    const takers = new Set(own.map(({ worker }) => worker));
    if (takers.size > 1 || own.some(({ worker }) => workers.has(worker)))
      yield `wrong worker: ${name} ran on ${[...takers].join()}`;
    for (const worker of takers) workers.add(worker);
  }
}

function* aboutClients({ starts, liveItems }: SeenOfJobs, { runs }: Stored): Generator<string> {
  for (const { key, ids } of liveItems)
    if (new Set(ids).size > 1) yield `doubled item: ${key} had the live items ${ids.join()}`;
  const answers = [...starts, ...liveItems.flatMap(({ key, ids }) => ids.map((id) => [key, id] as const))];
  for (const [key, id] of answers) if (runs.get(id)?.key !== key) yield `lost run: ${id} was the answer for ${key}`;
}

/** Each violation begins with its kind. */
export function* fleetViolations(seen: SeenOfJobs, journal: Beginning[], stored: Stored): Generator<string> {
  const byTask = groupBy(journal, ({ taskId }) => taskId);
  for (const run of stored.runs.values()) {
    if (run.kind === "WORKFLOW") continue;
    if (run.status !== "COMPLETED" && !isRightlyFailed(run))
      yield `unfinished job: ${run.id} of ${run.name} is ${run.status}, with ${JSON.stringify(run.attempts)}`;
    const begun = run.attempts.flatMap(({ id }) => byTask.get(id) ?? []);
    yield* aboutParts(run, begun);
    yield* aboutHandOuts(run, begun);
  }
  for (const taskId of byTask.keys()) if (!stored.tasks.has(taskId)) yield `unknown task: ${taskId} was begun`;
  for (const taskId of stored.holdings) yield `holding left: ${taskId}`;
  yield* aboutClients(seen, stored);
}
