/** What a run does when one of its timers is due, or a gate lets it through. */
import { taskDeadline } from "./deadlines.ts";
import { endRun } from "./ending.ts";
import { stateOfRun } from "./facts.ts";
import { finish } from "./flow.ts";
import type { Applicant } from "./gate.ts";
import { requeue } from "./hand-outs.ts";
import type { Deciding } from "./needs.ts";
import type { Run } from "./run.ts";
import { makeReady } from "./scheduling.ts";
import type { Wake } from "./subject.ts";
import type { Task } from "./task.ts";
import { giveBack } from "./tickets.ts";
import { GOES_ON, alertIfLate, timeOut } from "./timeouts.ts";

function* wakeTask(run: Run, task: Task): Deciding {
  // Even if nothing is due, this puts back the timer that was just taken.
  run.change(task);
  alertIfLate(run, task);
  const deadline = taskDeadline(task, run.definitionOf(task));
  if (!deadline || deadline.at > run.now) return;
  if (deadline.cause !== "stage") yield* timeOut(run, task, deadline);
  else if (task.stage?.kind === "delayed") yield* makeReady(run, task);
  else if (task.stage?.kind === "sleeping") yield* finish(run, task, { status: "COMPLETED" });
  else requeue(run, task);
}

export function* wake(run: Run, { key }: Wake): Deciding {
  if (!run.isLive) return;
  if (key !== "") {
    const task = yield* run.tasks.get(Number(key));
    if (task) yield* wakeTask(run, task);
  } else if ((run.head.timeoutAt ?? Infinity) <= run.now) {
    const { timeoutSeconds, timeoutPolicy } = run.plan.definition;
    const reason = `Workflow timed out: it did not finish within timeoutSeconds (${timeoutSeconds})`;
    if (timeoutPolicy === "TIME_OUT_WF") return yield* endRun(run, { status: "TIMED_OUT", reason });
    run.edit().timeoutAt = undefined;
    stateOfRun(run, "RUN_TIMED_OUT", { reason: `${reason}. ${GOES_ON}` });
  } else {
    // The run goes to the back of the line of timers, so that a long chain holds up nothing else.
    run.edit().continueAt = undefined;
  }
}

export function* admitted(run: Run, { seq, ticket }: Applicant): Deciding {
  const admission = run.isLive ? run.head.admission : undefined;
  if (admission?.ticket.id === ticket.id) {
    run.edit().admission = { ...admission, granted: true };
    return;
  }
  const task = run.isLive ? yield* run.tasks.get(seq) : undefined;
  // Whoever asked has ended, and its notice to the gate may have overtaken its request.
  if (task?.stage?.kind !== "gated" || task.stage.ticket.id !== ticket.id) return giveBack(run, ticket);
  run.change(task, { stage: undefined, tickets: [...(task.tickets ?? []), ticket] });
  yield* makeReady(run, task);
}
