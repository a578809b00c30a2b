import { type DateRule, type Pattern, series, type WeekdayRule } from "../pattern.ts";
import {
  DATES,
  EVERY_YEAR,
  type Field,
  type Grammar,
  HOURS,
  MINUTES,
  MONTHS,
  onDates,
  onWeekdays,
  readList,
  refusal,
  SECONDS,
  splitFields,
  WEEKDAYS,
  YEARS,
} from "./field.ts";
import { type Reading, Refusal } from "./reading.ts";
import { readSpecialDate, readSpecialWeekday } from "./special-days.ts";

const WEEKDAYS_FROM_ONE: Field = { ...WEEKDAYS, min: 1 };

const GRAMMAR: Grammar = {
  openSteps: true,
  longNames: true,
  backwards: (first, last, { min, max }) => [...series(first, max), ...series(min, last)],
};

export function readQuartz(text: string): Reading {
  const fields = splitFields(text, [SECONDS, MINUTES, HOURS, DATES, MONTHS, WEEKDAYS, YEARS], 1);
  return { pattern: readQuartzFields(fields), native: { gap: "skip", overlap: "quartz" } };
}

export function readQuartzFields(fields: string[]): Pattern {
  const [second = "", minute = "", hour = "", date = "", month = "", weekday = "", year = "*"] = fields;
  const pattern: Pattern = {
    seconds: read(second, SECONDS),
    minutes: read(minute, MINUTES),
    hours: read(hour, HOURS),
    dates: (date === "?" ? "*" : date).split(",").flatMap(readDates),
    months: read(month, MONTHS),
    weekdays: readWeekdays(weekday === "?" ? "*" : weekday),
    daysMatch: "both",
    years: year === "*" ? EVERY_YEAR : readList(year, YEARS, { openSteps: true }),
  };
  if ((date === "?") === (weekday === "?")) {
    throw new Refusal("exactly one of the day-of-month and day-of-week fields must be '?'");
  }
  return pattern;
}

function read(list: string, field: Field): number[] {
  const hasLongStep = [...list.matchAll(/\/(\d+)/g)].some(([, step]) => Number(step) > field.max);
  if (hasLongStep) throw refusal(field, list, `has a step above ${field.max}`);
  return readList(list.replaceAll(/(?<=^|,)\//g, "*/"), field, GRAMMAR);
}

function readDates(item: string): DateRule[] {
  const special = readSpecialDate(item);
  return special ? [special] : onDates(read(item, DATES));
}

function readWeekdays(list: string): WeekdayRule[] {
  if (/[L#]/i.test(list) && list.includes(",")) throw refusal(WEEKDAYS, list, "cannot have L or # in a list");
  const special = readSpecialWeekday(list, WEEKDAYS_FROM_ONE);
  if (special?.nth !== undefined && special.nth > 5) throw refusal(WEEKDAYS, list, "must count from #1 to #5");
  if (special) return [special];
  return onWeekdays(read(list.replace(/^L$/i, "SAT"), WEEKDAYS_FROM_ONE).map((day) => day - 1));
}
