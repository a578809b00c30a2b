/** A backfill runs the slots of a past range, a few at a time. It has a cursor of its own, and ignores pause and overlap. */
import type { RunEnded } from "../../engine/ending.ts";
import type { Deciding } from "../../engine/needs.ts";
import { DownbeatError, invalid, notFound } from "../../model/errors.ts";
import { LIMITS } from "../../model/limits.ts";
import type { Backfill, BackfillRequest } from "../../model/schedule.ts";
import { awaitUpstream } from "./awaiting.ts";
import { newSlot } from "./history.ts";
import { startForBackfill } from "./slot-run.ts";
import type { ScheduleHead, ScheduleSubject } from "./subject.ts";
import { slotsOf } from "./upstream.ts";

function* fill(subject: ScheduleSubject, backfill: Backfill): Deciding {
  const timing = yield* slotsOf(subject.edit());
  const { id: backfillId, followDependencies } = backfill;
  for (const time of timing.list(backfill.cursor, backfill.concurrency - backfill.running, backfill.to)) {
    const slot = newSlot(subject, timing, time, "BACKFILL");
    backfill.cursor = time;
    backfill.running++;
    yield* followDependencies
      ? awaitUpstream(subject, { slot, backfillId })
      : startForBackfill(subject, slot, backfillId);
  }
  if (backfill.running === 0) backfill.status = "COMPLETED";
}

export function* startBackfill(subject: ScheduleSubject, request: BackfillRequest): Deciding<Backfill> {
  const { from, to, concurrency, followDependencies, dryRun } = request;
  const { head, now } = subject;
  if (to < from) throw invalid([{ path: "to", message: "is before from" }]);
  if (to > now) throw invalid([{ path: "to", message: "is in the future; a backfill runs slots of the past" }]);
  const timing = yield* slotsOf(head);
  const total = timing.count(from - 1, to);
  if (total > LIMITS.backfillSlots) {
    throw invalid([{ path: "from", message: `the range holds ${total} slots; the limit is ${LIMITS.backfillSlots}` }]);
  }

  const progress = { total, running: 0, succeeded: 0, failed: 0, cursor: from - 1 };
  const backfill: Backfill = {
    id: subject.step.newId(),
    status: "RUNNING",
    from,
    to,
    concurrency,
    followDependencies: followDependencies || undefined,
    createTime: now,
    ...progress,
  };
  const oldest = head.backfills.findLast(({ status }) => status !== "RUNNING");
  const kept = head.backfills.filter((other) => head.backfills.length < LIMITS.backfillsKept || other !== oldest);
  if (kept.length >= LIMITS.backfillsKept) {
    throw new DownbeatError("WRONG_STATE", `The schedule already has ${kept.length} backfills running`);
  }
  if (dryRun) return { ...backfill, status: "DRY_RUN", slots: timing.list(from - 1, LIMITS.previewTimes, to) };

  subject.edit().backfills = [backfill, ...kept];
  yield* fill(subject, backfill);
  return { ...backfill };
}

export function findBackfill({ backfills }: Readonly<ScheduleHead>, id: string): Backfill {
  const backfill = backfills.find((candidate) => candidate.id === id);
  if (!backfill) throw notFound("Backfill", id);
  return backfill;
}

/** Starts no further slot. Runs that have begun go on. */
export function* cancelBackfill(subject: ScheduleSubject, { id }: { id: string }): Deciding<Backfill> {
  const backfill = findBackfill(subject.head, id);
  if (backfill.status === "COMPLETED") throw new DownbeatError("WRONG_STATE", `Backfill ${id} has already completed`);
  subject.edit();
  backfill.status = "CANCELED";
  return { ...backfill };
}

export function* backfillRunEnded(subject: ScheduleSubject, { backfillId, status }: RunEnded): Deciding {
  const backfill = subject.edit().backfills.find(({ id }) => id === backfillId);
  if (!backfill) return;
  backfill.running--;
  backfill[status === "COMPLETED" ? "succeeded" : "failed"]++;
  if (backfill.status === "RUNNING") yield* fill(subject, backfill);
}
