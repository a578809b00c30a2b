/** A slot that waits for other schedules is a message to its own, which looks again a little later each time. */
import type { Deciding } from "../../engine/needs.ts";
import { isRefusal } from "../../model/errors.ts";
import { LIMITS } from "../../model/limits.ts";
import type { Backfill } from "../../model/schedule.ts";
import { ON_PURPOSE } from "./facts.ts";
import { type Slot, record } from "./history.ts";
import { offer, tooLate } from "./overlap.ts";
import { startForBackfill, tellBackfill } from "./slot-run.ts";
import type { ScheduleSubject } from "./subject.ts";
import { obstacleTo } from "./upstream.ts";

const TIMEOUT_SECONDS = 86_400;
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [250, 10_000];

interface Awaiting {
  slot: Slot;
  backfillId?: string;
  /** As its record has it. */
  reason?: string;
  /** The schedule's count when the slot last looked. */
  pauses?: number;
}

type Verdict =
  | { outcome: "QUEUED"; reason: string; until: number }
  | { outcome: "SKIPPED" | "MISSED" | "FAILED" | "REPLACED"; reason: string };

/** Why one of the schedule's own slots waits no longer, whatever has become of its upstream. */
function withdrawal({ head, now }: ScheduleSubject, { slot, pauses = head.pauses }: Awaiting): Verdict | undefined {
  const { scheduledTime, executionTime } = slot;
  const { paused, startingDeadlineSeconds: deadline } = head.schedule;
  if (paused || (pauses ?? 0) !== (head.pauses ?? 0)) return { outcome: "SKIPPED", reason: ON_PURPOSE.paused };
  if (deadline && now - scheduledTime > deadline * 1000) return { outcome: "MISSED", reason: tooLate(deadline) };
  // Both would start at the moment that the upstream is mended.
  const heir = head.backfills.find(
    ({ status, createTime, from, to }) =>
      status !== "CANCELED" && createTime >= executionTime && from <= scheduledTime && scheduledTime <= to,
  );
  return heir && { outcome: "REPLACED", reason: `The backfill ${heir.id} runs it` };
}

/** Nothing if the slot may start. */
function* judge(
  subject: ScheduleSubject,
  awaiting: Awaiting,
  backfill: Backfill | undefined,
): Deciding<Verdict | undefined> {
  const { slot } = awaiting;
  const { head, now } = subject;
  const withdrawn = !backfill && withdrawal(subject, awaiting);
  if (withdrawn) return withdrawn;
  let wait: Extract<Verdict, { outcome: "QUEUED" }> | undefined;
  for (const dependency of head.schedule.dependsOn ?? []) {
    const obstacle = yield* obstacleTo(subject, dependency, slot.scheduledTime, backfill?.from);
    if (!obstacle) continue;
    const { reason, isFinal } = obstacle;
    const { timeoutSeconds = TIMEOUT_SECONDS } = dependency;
    const until = slot.executionTime + timeoutSeconds * 1000;
    if (isFinal) return { outcome: "SKIPPED", reason };
    if (now >= until)
      return { outcome: "MISSED", reason: `${reason}, and it had waited timeoutSeconds (${timeoutSeconds})` };
    if (!wait || until < wait.until) wait = { outcome: "QUEUED", reason, until };
  }
  if (!wait || backfill || (head.awaiting ?? 0) < LIMITS.queuedSlots) return wait;
  return { outcome: "SKIPPED", reason: `${wait.reason}, and ${LIMITS.queuedSlots} slots were waiting already` };
}

export function* awaitUpstream(subject: ScheduleSubject, awaiting: Awaiting): Deciding {
  const { slot, backfillId } = awaiting;
  const { id, step, now } = subject;
  const backfill = subject.edit().backfills.find((one) => one.id === backfillId);
  if (backfillId && backfill?.status !== "RUNNING") {
    if (backfill) backfill.running--;
    return void record(subject, slot, "SKIPPED", "The backfill was canceled");
  }
  let verdict: Verdict | undefined;
  try {
    verdict = yield* judge(subject, awaiting, backfill);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    verdict = { outcome: "FAILED", reason: error.message };
  }
  if (!verdict) {
    yield* backfillId ? startForBackfill(subject, slot, backfillId) : offer(subject, slot);
    return;
  }

  const { outcome, reason } = verdict;
  if (outcome !== "QUEUED" || reason !== awaiting.reason) record(subject, slot, outcome, reason);
  if (verdict.outcome !== "QUEUED") {
    if (backfillId) tellBackfill(subject, backfillId, outcome === "SKIPPED" ? "COMPLETED" : "FAILED");
    return;
  }
  subject.edit().awaiting = (subject.head.awaiting ?? 0) + 1;
  const pauseMs = Math.min(FIRST_PAUSE_MS + Math.floor((now - slot.executionTime) / 20), LONGEST_PAUSE_MS);
  const data = { slot, backfillId, reason, pauses: subject.head.pauses ?? 0, createTime: subject.head.createTime };
  step.send("schedules", id, { event: "lookUpstream", data }, Math.min(now + pauseMs, verdict.until));
}

export function* lookUpstream(subject: ScheduleSubject, awaiting: Awaiting & { createTime: number }): Deciding {
  if (!subject.exists || subject.head.createTime !== awaiting.createTime) return;
  subject.edit().awaiting = (subject.head.awaiting ?? 1) - 1;
  yield* awaitUpstream(subject, awaiting);
}
