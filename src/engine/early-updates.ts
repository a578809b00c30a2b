/** A signal or an update that comes before its WAIT or HUMAN task exists is kept, and applied once when the task starts. */
import { DownbeatError } from "../model/errors.ts";
import type { JsonObject } from "../model/json.ts";
import { LIMITS } from "../model/limits.ts";
import type { ResultStatus } from "../model/requests.ts";
import { finish } from "./flow.ts";
import type { Deciding } from "./needs.ts";
import type { Run } from "./run.ts";
import type { Task } from "./task.ts";

export interface OutsideUpdate {
  /** Absent from a signal, which goes to whichever WAIT comes first. */
  ref?: string;
  status: ResultStatus;
  output: JsonObject;
  reason?: string;
  workerId?: string;
}

const PART = "early";

export function* keepEarlyUpdate(run: Run, update: OutsideUpdate): Deciding {
  const kept = (yield* run.part<OutsideUpdate[]>(PART)) ?? [];
  if (kept.length >= LIMITS.earlyUpdates) {
    throw new DownbeatError(
      "OVERLOADED",
      `The run already keeps ${kept.length} updates for tasks that have not started`,
    );
  }
  run.setPart(PART, [...kept, update]);
  run.edit().hasEarlyUpdates = true;
}

export function* applyEarlyUpdate(run: Run, task: Task): Deciding {
  const kept = (yield* run.part<OutsideUpdate[]>(PART)) ?? [];
  const takesSignals = task.taskType === "WAIT" && !task.stage;
  const update = kept.find(({ ref }) => (ref === undefined ? takesSignals : ref === task.ref));
  if (!update) return;
  run.setPart(PART, kept.length > 1 ? kept.filter((other) => other !== update) : undefined);
  if (kept.length === 1) run.edit().hasEarlyUpdates = undefined;

  const { status, reason, workerId } = update;
  run.change(task, { output: { ...task.output, ...update.output }, workerId });
  if (status !== "IN_PROGRESS") yield* finish(run, task, { status, reason });
}

export function dropEarlyUpdates(run: Run): void {
  if (!run.head.hasEarlyUpdates) return;
  run.setPart(PART, undefined);
  run.edit().hasEarlyUpdates = undefined;
}
