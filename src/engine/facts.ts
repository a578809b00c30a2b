/** What a step reports for alerts. The engine only states these; `alerts/raising.ts` finds who wants them. */
import type { Alert, Occasion } from "../model/alert.ts";
import type { Run } from "./run.ts";
import { type Task, nameOf } from "./task.ts";

export interface Fact extends Omit<Alert, "time"> {
  namespace: string;
  /** Further names by which a rule may ask for it. */
  aliases?: readonly string[];
  /** A wider occasion, for rules that do not name this one. */
  alsoCountsAs?: Occasion;
  /** Another fact tells of the same to the rules that name nothing. */
  isForNamed?: true;
}

export function stateOfRun(run: Run, occasion: Occasion, more: Partial<Fact>): void {
  const { namespace, group, name, kind, isTest, asker } = run.head;
  if (isTest || asker) return;
  run.step.changes.facts.push({ namespace, group, name, kind, occasion, workflowId: run.id, ...more });
}

export function stateOfTask(run: Run, task: Task, occasion: Occasion, more?: Partial<Fact>): void {
  stateOfRun(run, occasion, { task: nameOf(task), aliases: [task.taskDefName], reason: task.reason, ...more });
}

export function stateTaskEnd(run: Run, task: Task): void {
  if (task.status === "TIMED_OUT") stateOfTask(run, task, "TASK_TIMED_OUT", { alsoCountsAs: "TASK_FAILED" });
  else if (task.status === "FAILED" || task.status === "FAILED_WITH_TERMINAL_ERROR")
    stateOfTask(run, task, "TASK_FAILED");
}

/** A run that someone stopped says nothing of its workflow's health. */
export function stateRunEnd(run: Run): void {
  const { status, kind, reason } = run.head;
  if (status === "TERMINATED") return;
  if (status === "COMPLETED") stateOfRun(run, "RUN_FAILED", { recovered: true });
  else if (kind === "RETRY") stateOfRun(run, "DEAD_LETTER", { reason, alsoCountsAs: "RUN_FAILED" });
  else stateOfRun(run, status === "FAILED" ? "RUN_FAILED" : "RUN_TIMED_OUT", { reason, alsoCountsAs: "RUN_FAILED" });
}
