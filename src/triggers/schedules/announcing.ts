import type { Deciding } from "../../engine/needs.ts";
import { announce } from "../../engine/publishing.ts";
import type { ScheduleSubject } from "./subject.ts";

export function announceSchedule(
  { head, step }: ScheduleSubject,
  what: "saved" | "paused" | "resumed" | "deleted",
): Deciding {
  const { namespace, group, schedule } = head;
  const { name: scheduleName, paused, pausedReason = null, startWorkflowRequest } = schedule;
  const { name } = startWorkflowRequest;
  return announce(step, { namespace, group, name }, [`schedule_${what}`, scheduleName], () => ({
    payload: { scheduleName, workflowName: name, group, paused, pausedReason },
  }));
}
