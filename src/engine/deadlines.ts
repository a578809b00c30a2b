import { isOpen } from "../model/run.ts";
import type { WorkflowTask } from "../model/workflow-def.ts";
import type { Task } from "./task.ts";

type Timeout = "responseTimeoutSeconds" | "pollTimeoutSeconds" | "timeoutSeconds" | "totalTimeoutSeconds";

export interface Deadline {
  at: number;
  /** A timeout of the task's definition, or the end of the stage that it is in. */
  cause: Timeout | "stage";
}

/** Types that wait for other tasks, so that no response is due from anyone. */
const WAITS_FOR_TASKS = new Set(["SUB_WORKFLOW", "JOB", "JOIN", "DO_WHILE"]);

/** The next moment at which a task changes by itself. */
export function taskDeadline(task: Task, definition: WorkflowTask): Deadline | undefined {
  if (!isOpen(task.status) || task.stage?.kind === "reset" || task.stage?.kind === "suspended") return undefined;
  const until = task.stage && "until" in task.stage ? task.stage.until : undefined;
  let next: Deadline | undefined = until === undefined ? undefined : { at: until, cause: "stage" };

  const limits = definition.taskDefinition;
  if (!limits) return next;
  const consider = (cause: Timeout, since: number): void => {
    const at = since + (limits[cause] ?? 0) * 1000;
    if (at > since && (!next || at < next.at)) next = { at, cause };
  };

  // A connected worker answers for its tasks with its session.
  const owesResponse = !task.session && !definition.asyncComplete && !WAITS_FOR_TASKS.has(definition.type);
  if (
    task.status === "IN_PROGRESS" &&
    owesResponse &&
    task.stage?.kind !== "sleeping" &&
    task.stage?.kind !== "delayed"
  ) {
    consider("responseTimeoutSeconds", task.updateTime);
  }
  if (limits.timeoutPolicy !== "ALERT_ONLY") {
    if (task.status === "SCHEDULED") consider("pollTimeoutSeconds", task.readyTime);
    if (task.startTime > 0) consider("timeoutSeconds", task.startTime);
    consider("totalTimeoutSeconds", task.firstScheduledTime);
  }
  return next;
}
