// A wall time is what a clock shows, held as the epoch milliseconds at which a clock in UTC shows the same.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const WEEK = 7 * DAY;

export const FIRST_YEAR = 1970;
export const LAST_YEAR = 2199;

/** No slot lies at or after this time, which bounds every search. */
export const END_OF_TIME = Date.UTC(LAST_YEAR + 1, 0, 1);

export const WEEKDAY_NAMES = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
export const MONTH_NAMES = [
  "January",
  "February",
  "March",
  "April",
  "May",
  "June",
  "July",
  "August",
  "September",
  "October",
  "November",
  "December",
];

/** Undefined for a date or time that no calendar has, such as 30 February. */
export function wallTime(
  year: number,
  month: number,
  day: number,
  hour = 0,
  minute = 0,
  second = 0,
): number | undefined {
  const wall = new Date(Date.UTC(year, month - 1, day, hour, minute, second));
  const isSameDate = wall.getUTCFullYear() === year && wall.getUTCMonth() === month - 1 && wall.getUTCDate() === day;
  return isSameDate && minute < 60 && second < 60 ? wall.getTime() : undefined;
}

export function midnightOf(wall: number): number {
  return Math.floor(wall / DAY) * DAY;
}

/** As yyyy-MM-dd. */
export function dateOf(wall: number): string {
  return new Date(wall).toISOString().slice(0, 10);
}

export function pad(value: number, width = 2): string {
  return String(value).padStart(width, "0");
}
