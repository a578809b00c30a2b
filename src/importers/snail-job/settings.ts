/** What Snail Job's jobs, workflows and scenes have in common. */
import { SECOND } from "../../calendar/wall-time.ts";
import { type Json, isJsonObject, toText } from "../../model/json.ts";
import type { Routing } from "../../model/worker.ts";
import type { Fields } from "../fields.ts";
import type { Draft, Findings } from "../findings.ts";
import { cron, expressionAt, inRange, instantAt, paused, rate } from "../timetables.ts";

const BOOKKEEPING = [
  "id",
  "bizId",
  "namespaceId",
  "createDt",
  "updateDt",
  "nextTriggerAt",
  "bucketIndex",
  "resident",
  "deleted",
  "isDeleted",
];

export const ROUTINGS: Record<number, Routing> = {
  1: "CONSISTENT_HASH",
  2: "RANDOM",
  3: "LEAST_RECENTLY_USED",
  4: "ROUND_ROBIN",
  5: "FIRST",
  6: "LAST",
};

export function objectIn(fields: Fields, key: string): Record<string, Json> | undefined {
  const value = fields.embedded(key);
  if (value !== undefined && !isJsonObject(value)) throw fields.refuse("must be a JSON object", key);
  return value && Object.keys(value).length > 0 ? value : undefined;
}

export function labelsOf(fields: Fields, findings: Findings): Record<string, string> | undefined {
  // Every job asks for it, and it means only that the node is not drained.
  const labels = Object.entries(objectIn(fields, "labels") ?? {}).filter(
    ([key, value]) => key !== "state" || value !== "up",
  );
  if (labels.length === 0) return undefined;
  findings.note("A worker needs all of a job's labels; in Snail Job, a node with none matched every job.");
  return Object.fromEntries(labels.map(([key, value]) => [key, toText(value)]));
}

export function warnOfRest(fields: Fields, findings: Findings): void {
  fields.ignore(...BOOKKEEPING, "ownerId", "ownerName", "notifyIds");
  if (fields.has("notifyIds"))
    findings.warn(fields.placeOf("notifyIds"), "Its alerts (notifyIds) are not carried over");
  if (Number(fields.text("ownerId")) > 0) findings.note("Owners are not carried over; a group owns each definition.");
  fields.warnOfUnread(findings);
}

function instants(fields: Fields, findings: Findings): Draft {
  const place = fields.placeOf("triggerInterval");
  const list = fields.embedded("triggerInterval");
  if (!Array.isArray(list) || list.length === 0) throw fields.refuse("must be a JSON list of times", "triggerInterval");
  const cronSchedules = list.map((item) => {
    const time = toText(isJsonObject(item) ? item.time : item);
    const instant = /^\d+$/.test(time) ? inRange(place, Number(time)) : instantAt(findings, place, time);
    return { cronExpression: expressionAt(instant), zoneId: "UTC" };
  });
  return { cronSchedules, syntax: "QUARTZ" };
}

/** `statusKey` names the field that is 0 when it is off. */
export function scheduleOf(fields: Fields, statusKey: string, findings: Findings): Draft | undefined {
  const overlapPolicy = fields.choice("blockStrategy", { 1: "SKIP", 2: "REPLACE", 3: "ALLOW", 4: "REPAIR" });
  const offAt = fields.choice(statusKey, { 0: fields.placeOf(statusKey), 1: undefined });
  fields.required("triggerType");
  fields.ignore("triggerInterval");
  const timetable = fields.choice<() => object | undefined>("triggerType", {
    2: () => rate(findings, (fields.integer("triggerInterval", 1) ?? 0) * SECOND),
    3: () => cron(findings, fields.placeOf("triggerInterval"), "QUARTZ", fields.required("triggerInterval")),
    5: () => instants(fields, findings),
    99: () => undefined,
  })?.();
  if (!timetable && offAt) findings.warn(offAt, "This was switched off in Snail Job; here a workflow would run it");
  if (!timetable && overlapPolicy !== "ALLOW") {
    findings.note("The blocking strategy of a job without a trigger is not carried over; its workflow's applies.");
  }
  return timetable && { ...timetable, overlapPolicy, ...paused(findings, "Snail Job", offAt) };
}
