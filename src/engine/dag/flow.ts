/**
 * How control moves through a DAG. Each running node is a strand. When one ends, each of its edges is followed once and
 * counts down at its far end, so a run costs time linear in its nodes and edges.
 */
import type { TaskDependency } from "../../model/dependency.ts";
import { toText } from "../../model/json.ts";
import { isOpen, isSuccess } from "../../model/run.ts";
import { close, settle } from "../flow.ts";
import type { Deciding } from "../needs.ts";
import type { Ending, Move } from "../run-head.ts";
import type { Run } from "../run.ts";
import { addRecord, hasRoom, startAt } from "../scheduling.ts";
import type { Position, Task } from "../task.ts";

/** How a node ended. LOST is on the losing side of a decision; UNMET was skipped for any other reason. */
export interface NodeEnd {
  node: number;
  outcome: "SUCCESS" | "FAILURE" | "UNMET" | "LOST";
  chosen?: string;
}

/** What one edge says of the node that it leads to. The later in this list, the more it weighs. */
const VERDICTS = ["behindLoser", "met", "unmet", "lost"] as const;
type Verdict = (typeof VERDICTS)[number];

interface Countdown {
  round: number;
  left: number;
  verdict: Verdict;
  reason: string;
}

const positionOf = (index: number): Position => ({ parent: 0, branch: null, index });

function verdictOf({ on, case: wanted }: TaskDependency, { outcome, chosen }: NodeEnd): Verdict {
  if (outcome === "LOST") return wanted === undefined ? "behindLoser" : "lost";
  if (wanted !== undefined) return outcome !== "SUCCESS" ? "unmet" : wanted === chosen ? "met" : "lost";
  return on === "END" || on === outcome ? "met" : "unmet";
}

function reasonOf(ref: string, verdict: Verdict, { outcome, chosen }: NodeEnd): string {
  if (outcome === "LOST") return `It follows ${ref}, which is on a branch that was not taken`;
  if (verdict === "lost") return `${ref} chose the case '${chosen}'`;
  if (outcome === "SUCCESS") return `It runs only if ${ref} fails, and that succeeded`;
  return `It depends on ${ref}, which ${outcome === "FAILURE" ? "failed" : "was skipped"}`;
}

const release = (run: Run, end: NodeEnd): void => void run.edit().agenda.push({ kind: "release", end, next: 0 });

/** Walks the DAG from its roots: in a new run, and again in one that is reopened. */
export function* begin(run: Run): Deciding {
  const head = run.edit();
  head.round = (head.round ?? 0) + 1;
  head.strands = 0;
  // What was skipped may now have its turn.
  if (head.revisits) run.removeTasks((yield* run.tasks.all()).filter(({ isBypassed }) => isBypassed));
  head.agenda.push({ kind: "release", next: 0 });
}

function* bypass(run: Run, node: number, { verdict, reason }: Countdown): Deciding {
  const { graph, definition } = run.plan;
  for (let index = node; graph.nodeAt(index) === node; index++) {
    const task = definition.tasks[index];
    const earlier = task && run.head.revisits && (yield* run.tasks.latest(task.taskReferenceName));
    if (!task || (earlier && isSuccess(earlier.status)) || !hasRoom(run)) break;
    if (earlier && isOpen(earlier.status)) close(run, earlier, { status: "CANCELED" });
    const { lastSeq } = run.head;
    const record = addRecord(run, task, { at: positionOf(index), loop: 0, passes: [] });
    close(run, record, { status: "SKIPPED", reason });
    run.change(record, { isBypassed: true, settled: true });
    run.edit().lastSeq = lastSeq;
  }
  release(run, { node, outcome: verdict === "unmet" ? "UNMET" : "LOST" });
}

function* startNode(run: Run, node: number): Deciding {
  run.edit().strands++;
  yield* startAt(run, positionOf(node));
}

function* follow(run: Run, end: NodeEnd, to: number, wants: readonly TaskDependency[]): Deciding {
  const { graph } = run.plan;
  const verdicts = wants.map((want) => verdictOf(want, end));
  const verdict = verdicts.includes("met") ? "met" : (verdicts[0] ?? "met");
  const { round = 0 } = run.head;
  const { length } = graph.upstreamOf(to);
  const stored = length > 1 ? yield* run.part<Countdown>(`node:${to}`) : undefined;
  const before = stored?.round === round ? stored : undefined;
  const isOutweighed = before && VERDICTS.indexOf(before.verdict) >= VERDICTS.indexOf(verdict);
  const countdown: Countdown = {
    round,
    left: (before?.left ?? length) - 1,
    verdict: isOutweighed ? before.verdict : verdict,
    reason: isOutweighed ? before.reason : verdict === "met" ? "" : reasonOf(graph.lastRefOf(end.node), verdict, end),
  };
  if (length > 1) run.setPart(`node:${to}`, countdown);
  if (countdown.left === 0) yield* countdown.verdict === "met" ? startNode(run, to) : bypass(run, to, countdown);
}

/** Follows the edges from a node that has ended, or without one starts the roots, as far as the step may. */
export function* releaseMore(run: Run, { end, next }: Extract<Move, { kind: "release" }>): Deciding {
  const { graph } = run.plan;
  const edges = end && graph.edgesFrom(end.node);
  const count = (edges ?? graph.roots).length;
  for (let place = next; place < count; place++) {
    if (place > next && run.budget-- <= 0) return void run.edit().agenda.push({ kind: "release", end, next: place });
    const edge = edges?.[place];
    yield* end && edge ? follow(run, end, edge.to, edge.wants) : startNode(run, graph.roots[place] ?? 0);
  }
}

/** The strand of a node has got past its last task. */
export function nodeEnded(run: Run, task: Task, index: number): void {
  const hasFailed =
    !isSuccess(task.status) ||
    (task.status === "COMPLETED_WITH_ERRORS" && (task.taskType !== "JOIN" || run.definitionOf(task).optional));
  const { selectedCase } = task.output;
  const node = run.plan.graph.nodeAt(index);
  if (run.operatorOf(task).steers) run.setPart(`over:${node}`, run.head.round);
  run.edit().strands--;
  release(run, {
    node,
    outcome: hasFailed ? "FAILURE" : "SUCCESS",
    chosen: selectedCase !== undefined && run.operatorOf(task).steers ? toText(selectedCase) : undefined,
  });
}

function* nodeAround(run: Run, at: Position | undefined): Deciding<number | undefined> {
  let place = at;
  while (place?.parent) place = (yield* run.tasks.require(place.parent)).at;
  return place && run.plan.graph.nodeAt(place.index);
}

function* isMoveIn(run: Run, move: Move, node: number): Deciding<boolean> {
  const at = "at" in move ? move.at : "seq" in move ? (yield* run.tasks.require(move.seq)).at : undefined;
  return (yield* nodeAround(run, at)) === node;
}

/** Stops all that is still going on inside a node, as the end of a run would. */
function* abandon(run: Run, node: number): Deciding {
  const head = run.edit();
  const agenda: Move[] = [];
  for (const move of head.agenda) if (!(yield* isMoveIn(run, move, node))) agenda.push(move);
  head.agenda = agenda;
  for (const task of yield* run.tasks.all()) {
    const isGoing = isOpen(task.status) || (task.fork?.open ?? 0) > 0;
    if (!isGoing || (yield* nodeAround(run, task.at)) !== node) continue;
    if (task.fork) {
      if (task.loop === 0 && task.fork.round === head.round) head.strands -= task.fork.open;
      run.change(task, { fork: { ...task.fork, open: 0 } });
    }
    if (!isOpen(task.status)) continue;
    run.operatorOf(task).stop?.(run, task);
    close(run, task, { status: "CANCELED", reason: "Another task of its node failed" });
  }
}

/** A task has failed for good. Its node fails, the rest of the DAG goes on, and the run will end FAILED. */
export function* failNode(run: Run, task: Task, ending: Ending): Deciding {
  const { definition } = run.plan;
  const node = (yield* nodeAround(run, task.at)) ?? 0;
  if (!definition.tasks[node]?.optional) run.edit().doom ??= { ...ending, status: "FAILED" };
  // A branch that the JOIN did not wait for can outlive its node.
  const isNested = task.at?.parent !== 0;
  const isOver = isNested && (yield* run.part<number>(`over:${node}`)) === run.head.round;
  if (isNested || task.join || task.iteration) yield* abandon(run, node);
  else yield* settle(run, task);
  if (isOver) return;
  run.edit().strands--;
  release(run, { node, outcome: "FAILURE" });
}
