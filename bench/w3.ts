/** W3: a run of three steps that do nothing, with a payload of 206 bytes, by Conductor's HTTP calls. */
import { setTimeout as sleep } from "node:timers/promises";
import { inFlight, report, timed } from "./measure.ts";
import { type Contender, type Course, type Result, launch, payloadOf, race } from "./peers/racing.ts";
import { Caller, type Node, type Stage } from "./stage.ts";
import { withWorker } from "./workers.ts";

export const PAYLOAD = payloadOf(1);
export const PACE = { width: 64, warmUp: 5000, runs: 10_000, lone: 0 };
/** One start and three results. */
const CALLS_IN_RUN = 4;
const TURNS = 41;
const RUNS_IN_TURN = 1000;

export async function defineW3(server: Caller, more: object = {}): Promise<void> {
  const tasks = ["workflow.input", "s0.output.payload", "s1.output.payload"].map((source, index) => ({
    name: "step",
    taskReferenceName: `s${index}`,
    inputParameters: { payload: `\${${source}}` },
  }));
  await server.text("PUT", "/metadata/workflow", [{ name: "w3", version: 1, schemaVersion: 2, tasks, ...more }]);
}

/** Gives `use` a server, Downbeat or Conductor, with a worker that polls. */
async function withContender<T>(
  server: Caller,
  use: (contender: Required<Omit<Contender<string>, "play">>) => Promise<T>,
): Promise<T> {
  await defineW3(server);
  async function outputOf(id: string): Promise<unknown> {
    const path = `/workflow/${id}?includeTasks=false`;
    const { status, output } = await server.json<{ status: string; output: { payload?: unknown } }>("GET", path);
    if (status === "RUNNING") return sleep(50).then(() => outputOf(id));
    return status === "COMPLETED" ? output.payload : status;
  }
  const start = (input: object): Promise<string> => server.text("POST", "/workflow", { name: "w3", input });
  return withWorker(server, "step", (reached) => use({ start, ended: (total) => reached(3 * total), outputOf }));
}

export function raceByHttp(server: Caller, pace: Omit<Course, "address"> = PACE): Promise<Result> {
  return withContender(server, (contender) => race({ address: server.url, ...pace }, contender));
}

/** As runs a second. */
export async function echoLimit(): Promise<number> {
  const [url, stop] = await launch<string>(new URL("echo.js", import.meta.url), {});
  const echo = new Caller(url);
  const play = (runs: number): Promise<void> =>
    inFlight(PACE.width, runs * CALLS_IN_RUN, () => echo.json("POST", "/echo", PAYLOAD));
  await play(PACE.warmUp);
  const ms = await timed(() => play(PACE.runs));
  await Promise.all([echo.close(), stop()]);
  return (PACE.runs / ms) * 1000;
}

function withPlayer<T>(node: Node, use: (play: (runs: number) => Promise<void>) => Promise<T>): Promise<T> {
  return withContender(node, async (contender) => {
    let played = 0;
    async function play(runs: number): Promise<void> {
      await inFlight(PACE.width, runs, () => contender.start(PAYLOAD));
      await contender.ended((played += runs));
    }
    await play(PACE.warmUp);
    return use(play);
  });
}

/** A machine's speed drifts by more than the cost that is sought, so two servers take many short turns. */
export async function login(stage: Stage): Promise<void> {
  const [open, closed] = [await stage.serveOpen(), await stage.serve()];
  const costs = await withPlayer(open, (playOpen) =>
    withPlayer(closed, async (playClosed) => {
      const pairs: number[] = [];
      for (let turn = 0; turn < TURNS; turn++) {
        const order = turn % 2 === 0 ? [playOpen, playClosed] : [playClosed, playOpen];
        const ms = new Map<unknown, number>();
        for (const play of order) ms.set(play, await timed(() => play(RUNS_IN_TURN)));
        pairs.push(100 * (1 - (ms.get(playOpen) ?? NaN) / (ms.get(playClosed) ?? NaN)));
      }
      return pairs;
    }),
  );
  report("Throughput lost to log-in", costs, "%");
}
