/** What alerts hear of a schedule. */
import type { Fact } from "../../engine/facts.ts";
import type { SlotRecord } from "../../model/schedule.ts";
import type { ScheduleSubject } from "./subject.ts";

/** Why a slot was skipped because someone asked for that. It is no news to anyone. */
export const ON_PURPOSE = {
  paused: "The schedule was paused",
  disabled: "The schedule's group was disabled",
  dayOff: "The schedule's calendars leave that day out",
  noFailure: "It runs only after a failure upstream, and there was none",
};

export function stateOfSchedule({ head, step }: ScheduleSubject, fact: Pick<Fact, "occasion"> & Partial<Fact>): void {
  const { namespace, group, isOfJob, schedule } = head;
  const aliases = [schedule.startWorkflowRequest.name];
  step.changes.facts.push({
    namespace,
    group,
    name: schedule.name,
    kind: isOfJob ? "JOB" : "WORKFLOW",
    aliases,
    ...fact,
  });
}

/** Whoever runs a slot by hand, or backfills, is told of the outcome there. */
export function stateSlot(subject: ScheduleSubject, slot: SlotRecord): void {
  const { outcome, origin, reason = "", scheduledTime: since, count } = slot;
  if (origin !== "SCHEDULE") return;
  if (outcome === "STARTED") stateOfSchedule(subject, { occasion: "SLOT_MISSED", recovered: true });
  else if (outcome === "MISSED" || outcome === "FAILED")
    stateOfSchedule(subject, { occasion: "SLOT_MISSED", reason, since, count: count > 1 ? count : undefined });
  else if (outcome === "SKIPPED" && !Object.values(ON_PURPOSE).includes(reason))
    stateOfSchedule(subject, { occasion: "SLOT_SKIPPED", reason, since: slot.lastScheduledTime ?? since });
}
