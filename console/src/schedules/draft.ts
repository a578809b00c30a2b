/** A schedule while it is being edited, and what is sent for it. */
import type { PreviewInput, Schedule, ScheduleInput, ScheduleView, StartInput } from "../sdk.ts";

const FIRST_RATE = "15m";

export interface Expression {
  text: string;
  zoneId: string;
}

export interface DateInput {
  key: string;
  format: string;
  offset: string;
}

/** Downbeat's own fields that the form holds just as the API does. */
const PLAIN_FIELDS = [
  "syntax",
  "anchor",
  "clockChange",
  "excludeCalendars",
  "includeCalendars",
  "overlapPolicy",
  "catchupPerSecond",
  "startingDeadlineSeconds",
  "jitterSeconds",
  "pauseAfterFailures",
] as const;

export interface Draft extends Partial<
  Pick<
    Schedule,
    | (typeof PLAIN_FIELDS)[number]
    | "description"
    | "group"
    | "zoneId"
    | "runCatchupScheduleInstances"
    | "scheduleStartTime"
    | "scheduleEndTime"
  >
> {
  name: string;
  startWorkflowRequest: StartInput;
  isRate: boolean;
  /** A rate has the zone of the first. */
  expressions: [Expression, ...Expression[]];
  every: string;
  offset: string;
  dateInputs: DateInput[];
}

export interface DraftProps {
  draft: Draft;
  set: (change: Partial<Draft>) => void;
}

export function newDraft(startWorkflowRequest: StartInput, zoneId: string): Draft {
  return {
    name: "",
    startWorkflowRequest,
    isRate: false,
    expressions: [{ text: "0 9 * * *", zoneId }],
    every: FIRST_RATE,
    offset: "",
    dateInputs: [],
  };
}

export function expressionsOf({ cronSchedules, cronExpression = "", zoneId }: ScheduleView): Draft["expressions"] {
  const [first = { text: cronExpression, zoneId }, ...others] = cronSchedules.map((entry) => ({
    text: entry.cronExpression,
    zoneId: entry.zoneId ?? zoneId,
  }));
  return [first, ...others];
}

export function draftOf(schedule: ScheduleView): Draft {
  const { every, offset = "", dateInputs = {} } = schedule;
  return {
    ...schedule,
    isRate: every !== undefined,
    expressions: expressionsOf(schedule),
    every: every ?? FIRST_RATE,
    offset,
    dateInputs: Object.entries(dateInputs).map(([key, input]) => ({
      key,
      format: input.format,
      offset: input.offset ?? "",
    })),
  };
}

/** One of Downbeat's fields keeps its stored value unless it is null, so each that is empty is sent as that. */
export function requestOf(draft: Draft): ScheduleInput {
  const {
    name,
    description,
    startWorkflowRequest,
    runCatchupScheduleInstances,
    scheduleStartTime,
    scheduleEndTime,
    isRate,
    expressions,
  } = draft;
  const [first] = expressions;
  const entries = isRate
    ? []
    : expressions.map(({ text, zoneId }) => ({ cronExpression: text, zoneId: zoneId || undefined }));
  const dateInputs = draft.dateInputs.map(
    ({ key, format, offset }) => [key, { format, offset: offset || undefined }] as const,
  );
  return {
    ...Object.fromEntries(PLAIN_FIELDS.map((field) => [field, draft[field] ?? null])),
    name,
    description: description || undefined,
    group: draft.group,
    startWorkflowRequest,
    runCatchupScheduleInstances,
    scheduleStartTime,
    scheduleEndTime,
    zoneId: (entries.length > 1 && draft.zoneId) || first.zoneId || undefined,
    ...(entries.length > 1 ? { cronSchedules: entries } : entries[0]),
    every: isRate ? draft.every : null,
    offset: (isRate && draft.offset) || null,
    dateInputs: dateInputs.length > 0 ? Object.fromEntries(dateInputs) : null,
  };
}

/** One for each expression. A rate counts from its anchor, else from its start time, else from the schedule's creation. */
export function previewsOf(draft: Draft, createTime?: number): PreviewInput[] {
  const { syntax, clockChange, excludeCalendars, includeCalendars, every, offset, expressions } = draft;
  const shared = {
    clockChange,
    excludeCalendars,
    includeCalendars,
    anchor: draft.anchor ?? (draft.scheduleStartTime || createTime),
  };
  if (draft.isRate)
    return [{ ...shared, every, offset: offset || undefined, zoneId: expressions[0].zoneId || undefined }];
  return expressions.map(({ text, zoneId }) => ({
    ...shared,
    syntax,
    cronExpression: text,
    zoneId: zoneId || undefined,
  }));
}
