export const LAST = -1;

/** A day picked by its place in the month. A negative one counts from the end, so LAST is the last day. */
export interface DateRule {
  day: number;
  /** Moves to the nearest day from Monday to Friday in the same month. */
  nearestWeekday?: boolean;
}

/** A day picked by its weekday, 0 being Sunday: all of them, or only the month's nth or LAST. */
export interface WeekdayRule {
  weekday: number;
  nth?: number;
}

/** What a calendar expression means, in whichever syntax it was written. Numbers are sorted and unique. */
export interface Pattern {
  seconds: number[];
  minutes: number[];
  hours: number[];
  dates: DateRule[];
  weekdays: WeekdayRule[];
  /** Whether a day must match both a date and a weekday, or either. */
  daysMatch: "both" | "either";
  months: number[];
  years: number[];
}

/** What becomes of wall times that a clock change leaves out or repeats. */
export interface ClockRule {
  /** "shift" moves each on by the gap's length; "jump" runs once, as the gap ends. */
  gap: "skip" | "shift" | "jump";
  /**
   * The pass that counts: systemd takes the first and Quartz the second. But both go by the wall time alone,
   * so when asked from inside the other pass, they carry on from that wall time in the second.
   */
  overlap: "both" | "first" | "systemd" | "quartz";
}

/** The numbers from `first` to `last`, both included. */
export function series(first: number, last: number, step = 1): number[] {
  const values: number[] = [];
  for (let value = first; step > 0 ? value <= last : value >= last; value += step) values.push(value);
  return values;
}

export function sortedUnique(values: number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}
