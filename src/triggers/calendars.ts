import { parseDays } from "../calendar/days.ts";
import { type Calendar, type CalendarRequest, WEEKDAYS } from "../model/calendar.ts";
import { invalid } from "../model/errors.ts";

const sorted = (dates: readonly string[]): string[] => [...new Set(dates)].sort();

/** A calendar as it is stored: with the days of its source read, and its weekend stated. */
export function calendarFrom(name: string, request: CalendarRequest): Omit<Calendar, "createTime" | "updateTime"> {
  if (request.name !== undefined && request.name !== name) {
    throw invalid([{ path: "name", message: `is '${request.name}', but the path says '${name}'` }]);
  }
  const read = request.source === undefined ? undefined : parseDays(request.source);
  const workingDays = sorted([...request.workingDays, ...(read?.workingDays ?? [])]);
  const working = new Set(workingDays);
  const daysOff = sorted([...request.daysOff, ...(read?.daysOff ?? [])]).filter((date) => !working.has(date));
  // A make-up working day only means something where weekends are off.
  const weekend = request.weekend ?? (workingDays.length > 0 ? ["SATURDAY", "SUNDAY"] : []);
  if (daysOff.length + workingDays.length + weekend.length === 0) {
    throw invalid([{ path: "daysOff", message: "the calendar has no days; give daysOff, a weekend or a source" }]);
  }
  const { description, group, sharedWith } = request;
  return { name, description, daysOff, workingDays, weekend, group, sharedWith };
}

const listed = new WeakMap<Calendar, Map<string, boolean>>();

export function isDayOff(calendar: Calendar, date: string): boolean {
  let days = listed.get(calendar);
  if (!days) {
    listed.set(calendar, (days = new Map()));
    for (const day of calendar.daysOff) days.set(day, true);
    for (const day of calendar.workingDays) days.set(day, false);
  }
  return days.get(date) ?? calendar.weekend.some((day) => day === WEEKDAYS[new Date(date).getUTCDay()]);
}
