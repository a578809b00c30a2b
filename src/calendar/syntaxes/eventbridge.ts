import { parseDuration } from "../duration.ts";
import type { ClockRule } from "../pattern.ts";
import { wallTime } from "../wall-time.ts";
import { DATES, HOURS, MINUTES, MONTHS, refusal, splitFields, WEEKDAYS, YEARS } from "./field.ts";
import { readQuartzFields } from "./quartz.ts";
import { type Reading, Refusal } from "./reading.ts";

const NATIVE: ClockRule = { gap: "skip", overlap: "first" };

export function readEventBridge(text: string): Reading {
  const [, form = "", body = ""] = /^(\w+) ?\((.*)\)$/.exec(text) ?? [];
  switch (form.toLowerCase()) {
    case "cron":
      return readCron(body.trim());
    case "rate":
      return readRate(body.trim());
    case "at":
      return readAt(body.trim());
    default:
      throw new Refusal("it must be cron(...), rate(...) or at(...)");
  }
}

/** Quartz's fields without the seconds, and without the forms that AWS does not document. */
function readCron(body: string): Reading {
  const fields = splitFields(body, [MINUTES, HOURS, DATES, MONTHS, WEEKDAYS, YEARS], 1);
  const [, , date = "", , weekday = ""] = fields;
  if (/L[-W]/i.test(date)) throw refusal(DATES, date, "can have L only by itself");
  if (weekday.includes("/")) throw refusal(WEEKDAYS, weekday, "cannot have a step; list the days");
  return { pattern: readQuartzFields(["0", ...fields]), native: NATIVE };
}

function readRate(body: string): Reading {
  const period = /^\d+ (?:minute|hour|day)s?$/i.test(body) ? parseDuration(body) : undefined;
  if (!period) throw new Refusal("a rate is a whole number of minutes, hours or days above 0, as in rate(5 minutes)");
  return { period };
}

function readAt(body: string): Reading {
  const [, year = "", month = "", day = "", hour = "", minute = "", second = ""] =
    /^(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)$/.exec(body) ?? [];
  if (wallTime(Number(year), Number(month), Number(day)) === undefined) {
    throw new Refusal("it needs a date and time that exist, with no zone, as in at(2027-01-01T09:00:00)");
  }
  return { pattern: readQuartzFields([second, minute, hour, day, month, "?", year]), native: NATIVE };
}
