/** Which slots of other schedules a slot depends on, and how those stand. */
import { parseDuration } from "../../calendar/duration.ts";
import { type Deciding, type SlotFate, need } from "../../engine/needs.ts";
import { findUsable } from "../../engine/sharing.ts";
import type { Step } from "../../engine/step.ts";
import { type ScheduleDependency, cycleIn, cycleInWords } from "../../model/dependency.ts";
import { DownbeatError, invalid } from "../../model/errors.ts";
import { LIMITS } from "../../model/limits.ts";
import { isLive } from "../../model/run.ts";
import type { Schedule } from "../../model/schedule.ts";
import { type ScheduleHead, scheduleId } from "./subject.ts";
import { type Timing, allowedDays, timelessTimingOf } from "./timing.ts";

type Head = Readonly<ScheduleHead>;

export function* slotsOf(head: Head): Deciding<Timing> {
  const { schedule, createTime } = head;
  return timelessTimingOf(schedule, createTime).on(yield* allowedDays(head, schedule));
}

/** Given a step, as it will be after that. */
function* headOf(namespace: string, name: string, step?: Step): Deciding<Head | undefined> {
  const id = scheduleId(namespace, name);
  const edited = step?.subjects.get(id);
  if (edited) return edited.exists ? (edited.head as Head) : undefined;
  return (yield* need(({ rows }) => rows.head("schedules", id)))?.head as Head | undefined;
}

/** Another group's schedule counts only if its workflow is shared. */
export function* upstreamFor(head: Head, name: string, step?: Step): Deciding<Head | undefined> {
  if (name === head.schedule.name) return head;
  const upstream = yield* headOf(head.namespace, name, step);
  if (!upstream || upstream.group === head.group) return upstream;
  const workflow = yield* findUsable(head, "workflow", upstream.schedule.startWorkflowRequest.name);
  return workflow?.group === upstream.group ? upstream : undefined;
}

const othersOf = ({ name, dependsOn = [] }: Schedule): string[] =>
  dependsOn.map(({ schedule }) => schedule).filter((other) => other !== name);

export function* checkDependencies(step: Step, namespace: string, schedule: Schedule): Deciding {
  for (const [index, { offset = "0s" }] of (schedule.dependsOn ?? []).entries()) {
    if (parseDuration(offset) === undefined)
      throw invalid([{ path: `dependsOn[${index}].offset`, message: `must be a duration, such as "2h"` }]);
  }
  const edges = new Map([[schedule.name, othersOf(schedule)]]);
  for (const names of edges.values()) {
    for (const name of names.filter((one) => !edges.has(one))) {
      const upstream = yield* headOf(namespace, name, step);
      edges.set(name, upstream ? othersOf(upstream.schedule) : []);
    }
  }
  const cycle = cycleIn([schedule.name], (name) => edges.get(name) ?? []);
  if (cycle) throw invalid([{ path: "dependsOn", message: cycleInWords(cycle) }]);
}

const shiftOf = ({ offset = "0s" }: ScheduleDependency): number => parseDuration(offset) ?? 0;

/** A slot's period runs from the slot before it, exclusive. An upstream that has no slot in it has its latest count. */
function* neededSlots(head: Head, upstream: Head, dependency: ScheduleDependency, time: number): Deciding<number[]> {
  const previous = (yield* slotsOf(head)).previous(time);
  if (upstream === head) return previous === undefined ? [] : [previous];
  const timing = yield* slotsOf(upstream);
  const shift = shiftOf(dependency);
  const within = previous === undefined ? [] : timing.list(previous + shift, LIMITS.upstreamSlots + 1, time + shift);
  if (within.length > LIMITS.upstreamSlots)
    throw new DownbeatError(
      "TOO_LARGE",
      `Its period holds over ${LIMITS.upstreamSlots} slots of '${dependency.schedule}'`,
    );
  return within.length > 0 ? within : [timing.previous(time + shift + 1) ?? []].flat();
}

type Standing = "pending" | "succeeded" | "failed" | "without a run";

function standingOf(upstream: Head, time: number, fate: SlotFate | undefined): Standing {
  const isToBeRedone = upstream.backfills.some(
    ({ status, cursor, to }) => status === "RUNNING" && cursor < time && time <= to,
  );
  if (isToBeRedone || fate?.outcome === "QUEUED" || (!fate && time > upstream.cursor)) return "pending";
  if (fate?.workflowStatus && isLive(fate.workflowStatus)) return "pending";
  if (fate?.workflowStatus) return fate.workflowStatus === "COMPLETED" ? "succeeded" : "failed";
  return fate?.outcome === "FAILED" ? "failed" : "without a run";
}

export interface Obstacle {
  reason: string;
  /** Waiting cannot help. */
  isFinal?: boolean;
}

/**
 * What keeps a slot from starting, if anything. An upstream slot before `floor` counts only if it has a record: a new
 * schedule must not wait for what never existed.
 */
export function* obstacleTo(
  head: Head,
  dependency: ScheduleDependency,
  time: number,
  backfillFrom?: number,
): Deciding<Obstacle | undefined> {
  const { schedule: name, on } = dependency;
  const upstream = yield* upstreamFor(head, name);
  if (!upstream) return { reason: `There is no schedule '${name}'` };
  const needed = yield* neededSlots(head, upstream, dependency, time);
  const [first] = needed;
  if (first === undefined) return undefined;
  const found = yield* need(({ rows }) => rows.slots(head.namespace, name, first, needed.at(-1) ?? first));
  const fates = new Map(found.map((fate) => [fate.scheduledTime, fate]));
  const { scheduleStartTime = 0, scheduleEndTime } = upstream.schedule;
  const floor = upstream === head && backfillFrom ? backfillFrom : Math.max(upstream.createTime, scheduleStartTime);

  let hasFailure = false;
  for (const slot of needed) {
    const standing = standingOf(upstream, slot, fates.get(slot));
    const neverWas = (slot < floor && standing === "without a run") || slot > (scheduleEndTime || Infinity);
    if (neverWas && !fates.has(slot)) continue;
    const which = `The slot of ${new Date(slot).toISOString()} of '${name}'`;
    if (standing === "pending") return { reason: `${which} has not ended` };
    if (on === "SUCCESS" && standing !== "succeeded")
      return { reason: `${which} ${standing === "failed" ? "failed" : "did not run"}` };
    hasFailure ||= standing === "failed";
  }
  return on === "FAILURE" && !hasFailure
    ? { reason: `It runs only if '${name}' fails, and that did not`, isFinal: true }
    : undefined;
}

interface Range {
  from: number;
  to: number;
}

/** The slots downstream whose periods touch a range of one schedule, each schedule after those that it depends on. */
export function* rangesOnward(
  name: string,
  range: Range,
  dependents: readonly Head[],
  now: number,
): Deciding<[string, Range][]> {
  const reached = new Set([name]);
  for (const one of reached)
    for (const { schedule } of dependents) if (othersOf(schedule).includes(one)) reached.add(schedule.name);
  const ranges = new Map([[name, range]]);
  let left = dependents.filter(({ schedule }) => reached.has(schedule.name) && schedule.name !== name);
  const isReady = ({ schedule }: Head): boolean =>
    othersOf(schedule).every((one) => !reached.has(one) || ranges.has(one));
  for (let head = left.find(isReady); head; head = left.find(isReady)) {
    const timing = yield* slotsOf(head);
    const own: Range = { from: Infinity, to: 0 };
    for (const dependency of head.schedule.dependsOn ?? []) {
      const { from, to } = ranges.get(dependency.schedule) ?? own;
      if (from > to) continue;
      own.from = Math.min(own.from, from - shiftOf(dependency));
      own.to = Math.max(own.to, Math.min(now, timing.next(to - shiftOf(dependency) - 1) ?? to));
    }
    ranges.set(head.schedule.name, own);
    const done = head;
    left = left.filter((one) => one !== done);
  }
  return [...ranges].slice(1).filter(([, { from, to }]) => from <= to);
}
