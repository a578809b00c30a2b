/** Changes to the edges of a DAG. */
import { withValue } from "../drafts/json-paths.ts";
import { type Dag, type DagNode, OTHERWISE, casesOf, dagOf, reachedFrom, wantsOf } from "../graph/dag.ts";
import { depthsOf } from "../graph/layers.ts";
import { type Path, type Step, listIn, outline } from "../graph/outline.ts";
import type { Json, JsonObject, TaskDependency } from "../sdk.ts";

export const dagIn = ({ tasks }: JsonObject): Dag => dagOf(outline(tasks).steps);

/** Whether a task, or a place for one, is at the top of a DAG, where edges and not places give the order. */
export const isNode = ({ dag }: JsonObject, path: Path): boolean => dag === true && path.length === 2;

/** As short as it can be written. */
function written({ task, on, case: key }: TaskDependency): Json {
  if (key !== undefined) return { task, case: key };
  return on === "SUCCESS" ? task : { task, on };
}

export function withWants(definition: JsonObject, { path }: Pick<Step, "path">, wants: TaskDependency[]): JsonObject {
  return withValue(definition, [...path, "dependsOn"], wants.length > 0 ? wants.map(written) : undefined);
}

/** Changes or drops what each node waits for. A node of which `change` gives every want back stays as it was typed. */
export function withEachWant(
  definition: JsonObject,
  change: (want: TaskDependency) => TaskDependency | undefined,
): JsonObject {
  const tasks = listIn(definition.tasks) as Json[];
  const changed = outline(tasks).steps.map((step, index) => {
    const before = wantsOf(step);
    const after = before.map(change);
    if (after.every((want, place) => want === before[place])) return tasks[index] ?? null;
    return withWants(
      step.task,
      { path: [] },
      after.filter((want) => want !== undefined),
    );
  });
  return changed.every((task, index) => task === tasks[index]) ? definition : { ...definition, tasks: changed };
}

export function withCaseRenamed(definition: JsonObject, { ref }: Step, from: string, to: string): JsonObject {
  return withEachWant(definition, (want) => (want.task === ref && want.case === from ? { ...want, case: to } : want));
}

/** What a new edge from a node waits for: of a decision, the first case that leads nowhere yet. */
export function newWant({ edges }: Dag, { first, last }: DagNode): TaskDependency {
  const want = { task: last.ref, on: "SUCCESS" } as const;
  if (first.type !== "CONDITION") return want;
  const followed = edges.flatMap(({ upstream, wants }) => (upstream.first.id === first.id ? wants : []));
  return { ...want, case: casesOf(first).find((key) => !followed.some((one) => one.case === key)) ?? OTHERWISE };
}

/** The shortest cycle that an edge would close, in the direction of its arrows and with its first node at both ends. */
export function cycleBy(dag: Dag, upstream: DagNode, downstream: DagNode): string[] | undefined {
  const reached = reachedFrom(dag, downstream);
  if (!reached.has(upstream)) return undefined;
  const way = [upstream];
  for (let edge = reached.get(upstream); edge; edge = reached.get(edge.upstream)) way.push(edge.upstream);
  return [...way, upstream].toReversed().map(({ first }) => first.ref);
}

/** The order stays what it was: each node depends on the one before it. */
export function asDag(definition: JsonObject): JsonObject {
  const { nodes, edges } = dagIn(definition);
  const chained = nodes.reduce((result, { first }, index) => {
    const before = edges.length > 0 ? undefined : nodes[index - 1];
    return before ? withWants(result, first, [{ task: before.last.ref, on: "SUCCESS" }]) : result;
  }, definition);
  return { ...chained, dag: true };
}

/** Each task comes after all that it depended on. */
export function asSequence(definition: JsonObject): JsonObject {
  const { nodes, edges } = dagIn(definition);
  const depths = depthsOf(nodes.length, edges);
  const tasks = [...nodes.entries()]
    .sort(([a], [b]) => (depths[a] ?? 0) - (depths[b] ?? 0))
    .flatMap(([, { first, last }]) => (first === last ? [first] : [first, last]))
    .map(({ task }) => withValue(task, ["dependsOn"], undefined));
  return { ...definition, tasks, dag: false };
}
