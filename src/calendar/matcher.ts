import { type DateRule, LAST, type Pattern, series, type WeekdayRule } from "./pattern.ts";
import { DAY, END_OF_TIME, HOUR, midnightOf, MINUTE, SECOND } from "./wall-time.ts";

interface Month {
  start: number;
  end: number;
  /** The matching days, the 1st being 0. */
  days: readonly number[];
}

/** Finds the wall times that match a pattern. It knows no zones. Ranges include `from` and exclude `to`. */
export class Matcher {
  readonly #pattern: Pattern;
  readonly #timesPerDay: number;
  /** A month's matching days depend only on its length and first weekday, so there are 28 cases. */
  readonly #daysByShape = new Map<number, number[]>();
  #recentMonth: Month = { start: 0, end: 0, days: [] };

  constructor(pattern: Pattern) {
    this.#pattern = pattern;
    this.#timesPerDay = pattern.hours.length * pattern.minutes.length * pattern.seconds.length;
  }

  first(from: number, to = END_OF_TIME): number | undefined {
    if (this.#timesPerDay === 0) return undefined;
    for (let at = from; at < to;) {
      const { start, end, days } = this.#monthAt(at);
      for (const day of days) {
        const midnight = start + day * DAY;
        const passed = this.#timesBefore(from - midnight);
        if (passed === this.#timesPerDay) continue;
        const wall = midnight + this.#timeOfDay(passed);
        return wall < to ? wall : undefined;
      }
      at = end;
    }
    return undefined;
  }

  last(from: number, to: number): number | undefined {
    for (let at = to; at > from;) {
      const { start, days } = this.#monthAt(at - 1);
      const day = days.findLast((candidate) => this.#timesBefore(to - start - candidate * DAY) > 0);
      if (day !== undefined) {
        const midnight = start + day * DAY;
        const wall = midnight + this.#timeOfDay(this.#timesBefore(to - midnight) - 1);
        return wall >= from ? wall : undefined;
      }
      at = start;
    }
    return undefined;
  }

  count(from: number, to: number): number {
    let total = 0;
    for (let midnight = midnightOf(from); from < to && midnight < to; midnight += DAY) {
      const { start, days } = this.#monthAt(midnight);
      if (!days.includes((midnight - start) / DAY)) continue;
      total += this.#timesBefore(to - midnight) - this.#timesBefore(from - midnight);
    }
    return total;
  }

  /** How many of a day's times come before this many milliseconds after its midnight. */
  #timesBefore(elapsed: number): number {
    if (elapsed <= 0) return 0;
    if (elapsed >= DAY) return this.#timesPerDay;
    const { hours, minutes, seconds } = this.#pattern;
    const hour = Math.floor(elapsed / HOUR);
    const minute = Math.floor((elapsed % HOUR) / MINUTE);
    const inEarlierHours = countBelow(hours, hour) * minutes.length * seconds.length;
    if (!hours.includes(hour)) return inEarlierHours;
    const inEarlierMinutes = inEarlierHours + countBelow(minutes, minute) * seconds.length;
    if (!minutes.includes(minute)) return inEarlierMinutes;
    return inEarlierMinutes + countBelow(seconds, (elapsed % MINUTE) / SECOND);
  }

  /** The day's time that has `index` others before it. */
  #timeOfDay(index: number): number {
    const { hours, minutes, seconds } = this.#pattern;
    const minuteIndex = Math.floor(index / seconds.length);
    const hour = hours[Math.floor(minuteIndex / minutes.length)]!;
    return hour * HOUR + minutes[minuteIndex % minutes.length]! * MINUTE + seconds[index % seconds.length]! * SECOND;
  }

  #monthAt(wall: number): Month {
    if (wall >= this.#recentMonth.start && wall < this.#recentMonth.end) return this.#recentMonth;
    const date = new Date(wall);
    const [year, month] = [date.getUTCFullYear(), date.getUTCMonth() + 1];
    const [start, end] = [Date.UTC(year, month - 1), Date.UTC(year, month)];
    const matches = this.#pattern.months.includes(month) && this.#pattern.years.includes(year);
    const days = matches ? this.#daysOf((end - start) / DAY, new Date(start).getUTCDay()) : [];
    this.#recentMonth = { start, end, days };
    return this.#recentMonth;
  }

  #daysOf(length: number, firstWeekday: number): number[] {
    const shape = length * 7 + firstWeekday;
    const days = this.#daysByShape.get(shape) ?? matchingDays(this.#pattern, length, firstWeekday);
    this.#daysByShape.set(shape, days);
    return days;
  }
}

function countBelow(sorted: number[], limit: number): number {
  const index = sorted.findIndex((value) => value >= limit);
  return index < 0 ? sorted.length : index;
}

function matchingDays({ dates, weekdays, daysMatch }: Pattern, length: number, firstWeekday: number): number[] {
  const weekdayOf = (index: number): number => (firstWeekday + index) % 7;

  const indexOf = ({ day, nearestWeekday }: DateRule): number => {
    const index = day < 0 ? length + day : day - 1;
    if (!nearestWeekday || index < 0 || index >= length) return index;
    if (weekdayOf(index) === 6) return index === 0 ? index + 2 : index - 1;
    if (weekdayOf(index) === 0) return index === length - 1 ? index - 2 : index + 1;
    return index;
  };

  const picks = ({ weekday, nth }: WeekdayRule, index: number): boolean =>
    weekdayOf(index) === weekday &&
    (nth === undefined || (nth === LAST ? index + 7 >= length : Math.floor(index / 7) + 1 === nth));

  const byDate = new Set(dates.map(indexOf));
  return series(0, length - 1).filter((index) => {
    const byWeekday = weekdays.some((rule) => picks(rule, index));
    return daysMatch === "both" ? byDate.has(index) && byWeekday : byDate.has(index) || byWeekday;
  });
}
