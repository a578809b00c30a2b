/** Every slot leaves a record. Slots in a row that share a fate share one. */
import { extended } from "../../model/extended.ts";
import type { SlotRecord } from "../../model/schedule.ts";
import { stateSlot } from "./facts.ts";
import type { ScheduleSubject } from "./subject.ts";
import type { Timing } from "./timing.ts";

/** A slot on its way to an outcome. */
export type Slot = Omit<SlotRecord, "outcome" | "state">;

const STATES = {
  STARTED: "EXECUTED",
  REPLACED: "EXECUTED",
  FAILED: "FAILED",
  QUEUED: "POLLED",
  SKIPPED: "POLLED",
  MISSED: "POLLED",
} as const;

export function newSlot(subject: ScheduleSubject, timing: Timing, time: number, origin: Slot["origin"]): Slot {
  const head = subject.edit();
  const { name, startWorkflowRequest } = head.schedule;
  const { history } = subject.options;
  if (++head.records > (history?.threshold ?? Infinity) && history) {
    subject.step.changes.slotsKept.set(subject.id, (head.records = history.kept));
  }
  return {
    executionId: subject.step.newId(),
    scheduleName: name,
    scheduledTime: time,
    executionTime: subject.now,
    zoneId: timing.entryAt(time).timetable.zoneId,
    workflowName: startWorkflowRequest.name,
    startWorkflowRequest,
    origin,
    count: 1,
  };
}

export function record(
  subject: ScheduleSubject,
  slot: Slot,
  outcome: SlotRecord["outcome"],
  reason?: string,
): SlotRecord {
  const { namespace, group } = subject.head;
  const state = outcome === "REPLACED" && !slot.workflowId ? "POLLED" : STATES[outcome];
  const written: SlotRecord = extended(slot, { state, outcome, reason });
  subject.step.changes.slots.set(slot.executionId, { namespace, group, scheduleId: subject.id, record: written });
  stateSlot(subject, written);
  return written;
}

interface Passing {
  until: number;
  outcome: "SKIPPED" | "MISSED";
  reason: string;
}

/** Moves the cursor to a time, and records the slots that it passes over, if there are any. */
export function passOver(subject: ScheduleSubject, timing: Timing, passing: Passing): SlotRecord | undefined {
  const { until, outcome, reason } = passing;
  const head = subject.edit();
  const extending = head.skipped?.reason === reason ? head.skipped : undefined;
  const { cursor } = head;
  const first = timing.next(cursor);
  head.cursor = Math.max(cursor, until);
  head.skipped = undefined;
  if (first === undefined || first > until) return undefined;

  const count = (extending?.count ?? 0) + Math.max(1, timing.count(cursor, until));
  const lastScheduledTime = count > 1 ? Math.max(first, timing.previous(until + 1) ?? first) : undefined;
  const slot = extending ?? newSlot(subject, timing, first, "SCHEDULE");
  return record(subject, { ...slot, startWorkflowRequest: undefined, count, lastScheduledTime }, outcome, reason);
}
