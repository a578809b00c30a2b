import { type DateRule, LAST, type WeekdayRule } from "../pattern.ts";
import { MONTH_NAMES, WEEKDAY_NAMES } from "../wall-time.ts";
import { type Cycle, isSingle, type Outline, type Run, type Span, type Times, type Wording } from "./outline.ts";

const AND = new Intl.ListFormat("en-GB", { type: "conjunction" });
const OR = new Intl.ListFormat("en-GB", { type: "disjunction" });
const ORDINALS = new Intl.PluralRules("en", { type: "ordinal" });
const SUFFIXES: Partial<Record<Intl.LDMLPluralRule, string>> = { one: "st", two: "nd", few: "rd" };

export const english: Wording = {
  never: "Never",
  pattern(outline) {
    const days = sayDays(outline);
    const goesWithoutSaying = days === "every day" && outline.times.kind !== "listed";
    return goesWithoutSaying ? sayTimes(outline.times) : `${sayTimes(outline.times)} ${days}`;
  },
  rate(amounts) {
    const [only] = amounts;
    if (only && amounts.length === 1) return every(...only);
    return `Every ${AND.format(amounts.map(([amount, unit]) => count(amount, unit)))}`;
  },
};

function count(amount: number, unit: string): string {
  return `${amount} ${unit}${amount === 1 ? "" : "s"}`;
}

function every(amount: number, unit: string): string {
  return `Every ${amount === 1 ? unit : count(amount, unit)}`;
}

function ordinal(value: number): string {
  return `${value}${SUFFIXES[ORDINALS.select(value)] ?? "th"}`;
}

function sayRuns(runs: Run[], name: (value: number) => string, unit: string): string[] {
  return runs.map(({ first, last, step }) => {
    if (first === last) return name(first);
    return `${name(first)} to ${name(last)}${step > 1 ? ` (every ${ordinal(step)} ${unit})` : ""}`;
  });
}

function sayTimes(times: Times): string {
  switch (times.kind) {
    case "listed":
      return `At ${AND.format(times.times)}`;
    case "hourly": {
      const { minute, second } = times;
      const past = [minute && count(minute, "minute"), second && count(second, "second")].filter(Boolean).join(" and ");
      return `${every(times.every, "hour")}${past && ` at ${past} past the hour`}`;
    }
    case "hourlyBetween":
      return `${every(times.every, "hour")}${saySpans([times.span])}`;
    case "byMinute": {
      const second = times.second ? ` at second ${times.second}` : "";
      return `${sayCycle(times.minutes, "minute", " of every hour")}${second}${saySpans(times.spans)}`;
    }
    case "bySecond": {
      const { seconds, minutes, spans } = times;
      if (minutes.every === 1) return `${sayCycle(seconds, "second", " of every minute")}${saySpans(spans)}`;
      return `${sayCycle(seconds, "second", "")} during ${numbered(minutes.runs, "minute")} of every hour${saySpans(spans)}`;
    }
  }
}

function sayCycle(cycle: Cycle, unit: string, within: string): string {
  return cycle.every ? every(cycle.every, unit) : `At ${numbered(cycle.runs, unit)}${within}`;
}

function numbered(runs: Run[], unit: string): string {
  return `${unit}${isSingle(runs) ? "" : "s"} ${AND.format(sayRuns(runs, String, unit))}`;
}

function saySpans(spans: Span[]): string {
  return spans.length > 0 ? ` from ${AND.format(spans.map(([from, to]) => `${from} to ${to}`))}` : "";
}

function sayDays({ dates, weekdays, daysMatch, months, years }: Outline): string {
  const monthNames = months && AND.format(sayRuns(months, (month) => MONTH_NAMES[month - 1]!, "month"));
  const inYears = years ? ` in ${AND.format(sayRuns(years, String, "year"))}` : "";
  const inMonths = `${monthNames ? ` in ${monthNames}` : ""}${inYears}`;
  const ofMonths = ` of ${monthNames ?? "every month"}${inYears}`;
  const onDates = dates && `on ${sayDates(dates)}${ofMonths}`;
  if (!weekdays) return onDates ?? `every day${inMonths}`;

  const names = [...sayRuns(weekdays.runs, weekdayName, "day"), ...weekdays.special.map(sayNthWeekday)];
  if (onDates && daysMatch === "both") return `${onDates}, if it falls on ${OR.format(names)}`;
  const onWeekdays =
    weekdays.special.length > 0 ? `on ${AND.format(names)}${ofMonths}` : `every ${AND.format(names)}${inMonths}`;
  return onDates ? `${onDates}, and also ${onWeekdays}` : onWeekdays;
}

function sayDates({ runs, lastDays, special }: NonNullable<Outline["dates"]>): string {
  const atEnd = lastDays > 0 ? [`each of the last ${lastDays} days`] : special.map(sayDate);
  return AND.format([...sayRuns(runs, (day) => `the ${ordinal(day)}`, "day"), ...atEnd]);
}

function weekdayName(weekday: number): string {
  return WEEKDAY_NAMES[weekday % 7]!;
}

function sayDate({ day, nearestWeekday }: DateRule): string {
  if (day === LAST) return nearestWeekday ? "the last weekday" : "the last day";
  const name = day > 0 ? `the ${ordinal(day)}` : `the ${ordinal(-day)} last day`;
  return nearestWeekday ? `the weekday nearest ${name}` : name;
}

function sayNthWeekday({ weekday, nth }: Required<WeekdayRule>): string {
  return `the ${nth === LAST ? "last" : ordinal(nth)} ${weekdayName(weekday)}`;
}
