import { type DateRule, LAST, type Pattern, sortedUnique, type WeekdayRule } from "../pattern.ts";
import { DAY, FIRST_YEAR, HOUR, LAST_YEAR, MINUTE, pad, SECOND } from "../wall-time.ts";

/** Evenly spaced numbers. A lone number has `first` equal to `last`. */
export interface Run {
  first: number;
  last: number;
  step: number;
}

/** The seconds of a minute or the minutes of an hour. */
export interface Cycle {
  /** Set where the values start at 0 and go round evenly. */
  every: number | undefined;
  runs: Run[];
}

export type Span = [from: string, to: string];

export type Times =
  | { kind: "listed"; times: string[] }
  | { kind: "hourly"; every: number; minute: number; second: number }
  | { kind: "hourlyBetween"; every: number; span: Span }
  | { kind: "byMinute"; minutes: Cycle; second: number; spans: Span[] }
  | { kind: "bySecond"; seconds: Cycle; minutes: Cycle; spans: Span[] };

/** A pattern grouped as a person would say it, in no language yet. A part that restricts nothing is undefined. */
export interface Outline {
  times: Times;
  /** `lastDays` is the length of an unbroken run of several days up to the month's end, or 0. */
  dates: { runs: Run[]; lastDays: number; special: DateRule[] } | undefined;
  /** The runs count from Monday, 1, to Sunday, 7. */
  weekdays: { runs: Run[]; special: Required<WeekdayRule>[] } | undefined;
  daysMatch: Pattern["daysMatch"];
  months: Run[] | undefined;
  years: Run[] | undefined;
}

export type Unit = "day" | "hour" | "minute" | "second";

export interface Wording {
  never: string;
  pattern(outline: Outline): string;
  rate(amounts: [amount: number, unit: Unit][]): string;
}

const MAX_LISTED_TIMES = 4;
const MIN_STEPPED_RUN = 7;

/** Undefined where a field matches nothing. */
export function outlineOf(pattern: Pattern): Outline | undefined {
  const { minutes, hours, months, years, daysMatch } = pattern;
  const days = [pattern.dates.length, pattern.weekdays.length];
  const hasDays = daysMatch === "both" ? days.every(Boolean) : days.some(Boolean);
  if (!hasDays || [minutes, hours, months].some(({ length }) => length === 0)) return undefined;

  const dates = outlineDates(pattern.dates);
  const weekdays = outlineWeekdays(pattern.weekdays);
  const isEveryDay = daysMatch === "either" && !(dates && weekdays);
  return {
    times: outlineTimes(pattern),
    dates: isEveryDay || pattern.dates.length === 0 ? undefined : dates,
    weekdays: isEveryDay || pattern.weekdays.length === 0 ? undefined : weekdays,
    daysMatch,
    months: months.length === 12 ? undefined : runsOf(months),
    years: years.length > LAST_YEAR - FIRST_YEAR ? undefined : runsOf(years),
  };
}

export function amountsOf(period: number): [number, Unit][] {
  const amounts: [number, Unit][] = [
    [Math.floor(period / DAY), "day"],
    [Math.floor((period % DAY) / HOUR), "hour"],
    [Math.floor((period % HOUR) / MINUTE), "minute"],
    [(period % MINUTE) / SECOND, "second"],
  ];
  return amounts.filter(([amount]) => amount > 0);
}

function outlineDates(rules: DateRule[]): Outline["dates"] {
  const isPlain = ({ day, nearestWeekday }: DateRule): boolean => day > 0 && !nearestWeekday;
  const days = sortedUnique(rules.filter(isPlain).map(({ day }) => day));
  if (days.length === 31) return undefined;
  const special = rules.filter((rule) => !isPlain(rule));
  const isRunToEnd =
    special.length > 1 && special.every((rule, index) => rule.day === LAST - index && !rule.nearestWeekday);
  return { runs: runsOf(days), lastDays: isRunToEnd ? special.length : 0, special: isRunToEnd ? [] : special };
}

function outlineWeekdays(rules: WeekdayRule[]): Outline["weekdays"] {
  const days = sortedUnique(rules.filter(({ nth }) => nth === undefined).map(({ weekday }) => weekday || 7));
  const special = rules.flatMap(({ weekday, nth }) => (nth === undefined ? [] : [{ weekday, nth }]));
  return days.length === 7 ? undefined : { runs: runsOf(days), special };
}

function outlineTimes({ hours, minutes, seconds }: Pattern): Times {
  const [minute = 0, second = 0] = [minutes[0], seconds[0]];
  const perHour = minutes.length * seconds.length;
  const isFew = hours.length * perHour <= MAX_LISTED_TIMES;
  if (perHour === 1 && !isFew) {
    const every = roundStep(hours, 24);
    if (every) return { kind: "hourly", every, minute, second };
    const step = evenStep(hours);
    const span: Span = [clock(hours[0]!, minute, second), clock(hours.at(-1)!, minute, second)];
    if (step) return { kind: "hourlyBetween", every: step, span };
  }
  if (perHour === 1 || isFew) {
    return { kind: "listed", times: hours.flatMap((h) => minutes.flatMap((m) => seconds.map((s) => clock(h, m, s)))) };
  }
  const spans =
    hours.length === 24
      ? []
      : consecutiveRuns(hours).map(({ first, last }): Span => [clock(first, 0), clock(last, 59)]);
  return seconds.length === 1
    ? { kind: "byMinute", minutes: cycleOf(minutes), second, spans }
    : { kind: "bySecond", seconds: cycleOf(seconds), minutes: cycleOf(minutes), spans };
}

function clock(hour: number, minute: number, second = 0): string {
  return `${pad(hour)}:${pad(minute)}${second ? `:${pad(second)}` : ""}`;
}

function cycleOf(values: number[]): Cycle {
  return { every: roundStep(values, 60), runs: runsOf(values) };
}

function evenStep(values: number[]): number | undefined {
  const [first = 0, second = first] = values;
  const step = second - first;
  return step > 0 && values.every((value, index) => value === first + index * step) ? step : undefined;
}

function roundStep(values: number[], size: number): number | undefined {
  const step = size / values.length;
  return values[0] === 0 && evenStep(values) === step ? step : undefined;
}

/** A long even series is one run, as are three or more neighbours. Other numbers stand alone. */
function runsOf(values: number[]): Run[] {
  const step = evenStep(values);
  if (step && values.length >= MIN_STEPPED_RUN) return [{ first: values[0]!, last: values.at(-1)!, step }];
  return consecutiveRuns(values).flatMap((run) =>
    run.last - run.first === 1
      ? [
          { ...run, last: run.first },
          { ...run, first: run.last },
        ]
      : [run],
  );
}

function consecutiveRuns(values: number[]): Run[] {
  const runs: Run[] = [];
  for (const value of values) {
    const run = runs.at(-1);
    if (run?.last === value - 1) run.last = value;
    else runs.push({ first: value, last: value, step: 1 });
  }
  return runs;
}

/** Whether the runs hold exactly one number. */
export function isSingle(runs: Run[]): boolean {
  return runs.length === 1 && runs[0]!.first === runs[0]!.last;
}
