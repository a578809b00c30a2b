/** The nodes and edges of a DAG, read from any JSON. A node is a top-level task; a fork and its JOIN are one. */
import type { TaskDependency } from "../sdk.ts";
import type { Link } from "./layers.ts";
import type { Mark, MarkOf } from "./marks.ts";
import { type Step, everyStep, isFork, listIn, objectIn, textIn } from "./outline.ts";

export type On = TaskDependency["on"];

/** The case of a CONDITION none of whose conditions holds. */
export const OTHERWISE = "otherwise";

export interface DagNode {
  first: Step;
  last: Step;
}

export interface Edge extends Link {
  upstream: DagNode;
  downstream: DagNode;
  /** One node may name another several times; then any of these will do. */
  wants: TaskDependency[];
}

export interface Dag {
  nodes: DagNode[];
  edges: Edge[];
  /** The index of the node that has a task with this reference at its top level. */
  indexOf: (ref: string) => number | undefined;
  /** The node that a task is, or is in. */
  nodeAround: (step: Pick<Step, "path">) => DagNode | undefined;
}

export function wantIn(given: unknown): TaskDependency {
  const { task, on, case: key } = typeof given === "string" ? objectIn({ task: given }) : objectIn(given);
  return {
    task: textIn(task),
    on: on === "END" || on === "FAILURE" ? on : "SUCCESS",
    case: typeof key === "string" ? key : undefined,
  };
}

export const wantsOf = ({ task }: Step): TaskDependency[] => listIn(task.dependsOn).map(wantIn);

export function dagOf(steps: readonly Step[]): Dag {
  const nodes: DagNode[] = [];
  const indexes = steps.map((step) => {
    const before = nodes.at(-1);
    if (before && isFork(before.last) && step.type === "JOIN") before.last = step;
    else nodes.push({ first: step, last: step });
    return nodes.length - 1;
  });
  const byRef = new Map(steps.map(({ ref }, index) => [ref, indexes[index]]));
  const edges = nodes.flatMap((downstream, to) =>
    [...Map.groupBy(wantsOf(downstream.first), ({ task }) => byRef.get(task) ?? -1)].flatMap(([from, wants]) => {
      const upstream = nodes[from];
      return upstream ? [{ from, to, upstream, downstream, wants }] : [];
    }),
  );
  return {
    nodes,
    edges,
    indexOf: (ref) => byRef.get(ref),
    nodeAround: ({ path }) => nodes[indexes[Number(path[1])] ?? -1],
  };
}

/** A node and all that depend on it, however indirectly, nearest first. Each comes with the edge that leads to it. */
export function reachedFrom({ nodes, edges }: Dag, start: DagNode): Map<DagNode, Edge | undefined> {
  const leaving = Map.groupBy(edges, ({ from }) => nodes[from]);
  const reached = new Map<DagNode, Edge | undefined>([[start, undefined]]);
  for (const node of reached.keys())
    for (const edge of leaving.get(node) ?? []) if (!reached.has(edge.downstream)) reached.set(edge.downstream, edge);
  return reached;
}

/** The cases that a node can choose. */
export function casesOf({ type, task }: Step): string[] {
  if (type === "SWITCH") return Object.keys(objectIn(task.decisionCases));
  return type === "CONDITION" ? [...listIn(task.conditions).map((one) => textIn(objectIn(one).case)), OTHERWISE] : [];
}

/** How a node has ended in a run, as far as its marks tell. */
export interface NodeEnd {
  outcome: "SUCCESS" | "FAILURE" | "SKIPPED";
  chosenCase?: string;
}

const isGoing = ({ status }: Mark = {}): boolean => !status || status === "SCHEDULED" || status === "IN_PROGRESS";
const isFailure = ({ status }: Mark = {}): boolean => /^(FAILED|TIMED_OUT|CANCELED)/.test(status ?? "");

export function endOf({ last }: DagNode, markOf: MarkOf): NodeEnd | undefined {
  const mark = markOf(last);
  if (!mark || isGoing(mark)) return undefined;
  if (mark.status === "SKIPPED") return { outcome: "SKIPPED" };
  // A switch completes before the tasks of its case, and a JOIN with errors has only passed over an optional task.
  const hasFailed =
    isFailure(mark) ||
    (mark.status === "COMPLETED_WITH_ERRORS" && last.type !== "JOIN") ||
    everyStep(last.branches).some((inner) => isFailure(markOf(inner)));
  return { outcome: hasFailed ? "FAILURE" : "SUCCESS", chosenCase: mark.chosenCase };
}

export function isMet({ wants }: Edge, { outcome, chosenCase }: NodeEnd): boolean {
  return wants.some((want) =>
    want.case === undefined ? want.on === "END" || want.on === outcome : want.case === chosenCase,
  );
}
