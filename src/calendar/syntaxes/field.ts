import { type DateRule, series, sortedUnique, type WeekdayRule } from "../pattern.ts";
import { FIRST_YEAR, LAST_YEAR, MONTH_NAMES, WEEKDAY_NAMES } from "../wall-time.ts";
import { Refusal } from "./reading.ts";

export interface Field {
  name: string;
  min: number;
  max: number;
  /** The names of the values, from `min` on. */
  names?: string[];
}

export const SECONDS: Field = { name: "second", min: 0, max: 59 };
export const MINUTES: Field = { name: "minute", min: 0, max: 59 };
export const HOURS: Field = { name: "hour", min: 0, max: 23 };
export const DATES: Field = { name: "day-of-month", min: 1, max: 31 };
export const MONTHS: Field = { name: "month", min: 1, max: 12, names: MONTH_NAMES };
export const WEEKDAYS: Field = { name: "day-of-week", min: 0, max: 7, names: WEEKDAY_NAMES };
export const YEARS: Field = { name: "year", min: FIRST_YEAR, max: LAST_YEAR };

export const EVERY_YEAR = series(FIRST_YEAR, LAST_YEAR);

/** How the cron syntaxes differ inside one field. */
export interface Grammar {
  /** Whether `5/10` means "from 5 to the top". */
  openSteps: boolean;
  /** Whether `MONDAY` may stand for `MON`. */
  longNames?: boolean;
  /** Gives the values of a range such as `22-2`. Without it, such a range is refused. */
  backwards?: (first: number, last: number, field: Field) => number[];
}

const MACROS = new Map([
  ["@yearly", "0 0 1 1 *"],
  ["@annually", "0 0 1 1 *"],
  ["@monthly", "0 0 1 * *"],
  ["@weekly", "0 0 * * 0"],
  ["@daily", "0 0 * * *"],
  ["@midnight", "0 0 * * *"],
  ["@hourly", "0 * * * *"],
]);

/** The five crontab fields that a macro stands for. */
export function expandMacro(macro: string): string {
  const fields = MACROS.get(macro);
  if (fields) return fields;
  if (macro === "@reboot") throw new Refusal("@reboot names no time; start the workflow from your start-up script");
  throw new Refusal(`'${macro}' is none of ${[...MACROS.keys()].join(", ")}`);
}

export function refusal(field: Field, text: string, reason: string): Refusal {
  return new Refusal(`in the ${field.name} field, '${text}' ${reason}`);
}

/** The last `optional` fields may be left out. */
export function splitFields(text: string, fields: Field[], optional = 0): string[] {
  const parts = text.split(" ");
  if (parts.length >= fields.length - optional && parts.length <= fields.length) return parts;
  const expected = optional ? `${fields.length - optional} or ${fields.length}` : fields.length;
  const names = fields.map(({ name }) => name).join(" ");
  throw new Refusal(`it needs ${expected} fields (${names}) but has ${parts.length}`);
}

export function readValue(text: string, field: Field, longNames = false): number {
  const { min, max, names = [] } = field;
  const typed = text.toLowerCase();
  const isName = typed.length === 3 || (longNames && typed.length > 3);
  const index = isName ? names.findIndex((name) => name.toLowerCase().startsWith(typed)) : -1;
  if (index >= 0) return min + index;
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  const orName = names[1] ? ` or a name such as ${names[1].slice(0, 3).toUpperCase()}` : "";
  throw refusal(field, text, `must be a number from ${min} to ${max}${orName}`);
}

/** Reads a list of `*`, `a` and `a-b`, each with an optional `/step`. */
export function readList(text: string, field: Field, grammar: Grammar): number[] {
  return sortedUnique(text.split(",").flatMap((item) => readItem(item, field, grammar)));
}

export function readItem(item: string, field: Field, grammar: Grammar): number[] {
  if (item === "") throw refusal(field, ",", "needs a value on each side, with no space");
  const [, from, to, step] = /^([^-/]+)(?:-([^-/]+))?(?:\/(\d+))?$/.exec(item) ?? [];
  if (from === undefined) throw refusal(field, item, "is not a value, a range (1-5) or a step (*/5)");
  if (Number(step) === 0) throw refusal(field, item, "needs a step of at least 1");
  const stepped = (values: number[]): number[] =>
    step ? values.filter((_, index) => index % Number(step) === 0) : values;

  if (from === "*" && to === undefined) return stepped(series(field.min, field.max));
  const first = readValue(from, field, grammar.longNames);
  if (to === undefined) {
    if (step === undefined) return [first];
    if (grammar.openSteps) return stepped(series(first, field.max));
    throw refusal(field, item, `needs a range before its step: ${from}-${field.max}/${step}`);
  }
  const last = readValue(to, field, grammar.longNames);
  if (first <= last) return stepped(series(first, last));
  if (grammar.backwards) return stepped(grammar.backwards(first, last, field));
  throw refusal(field, item, `runs backwards; ${splitAdvice(first, last, field)}`);
}

export function splitAdvice(first: number, last: number, { min, max }: Field): string {
  const range = (from: number, to: number): string => (from === to ? `${from}` : `${from}-${to}`);
  return `write ${range(first, max)},${range(min, last)}`;
}

export function onDates(days: number[]): DateRule[] {
  return days.map((day) => ({ day }));
}

/** Both 0 and 7 are Sunday. */
export function onWeekdays(weekdays: number[]): WeekdayRule[] {
  return weekdays.map((weekday) => ({ weekday: weekday % 7 }));
}
