import { readDateList } from "./day-files/date-list.ts";
import { refuse } from "./day-files/entry.ts";
import { readICalendar } from "./day-files/icalendar.ts";
import { dateOf, DAY, END_OF_TIME, FIRST_YEAR, LAST_YEAR } from "./wall-time.ts";

const MAX_LENGTH = 1_000_000;
const MAX_DAYS = 50_000;

/** Reads a date list or an iCalendar file into sorted yyyy-MM-dd dates. A day that is given as both is a working day. */
export function parseDays(text: string): { daysOff: string[]; workingDays: string[] } {
  if (text.length > MAX_LENGTH) refuse(`has more than ${MAX_LENGTH} characters`);
  const content = text.trimStart();
  const entries = /^BEGIN:VCALENDAR/i.test(content) ? readICalendar(content) : readDateList(text);

  const [off, working] = [new Set<number>(), new Set<number>()];
  let total = 0;
  for (const { where, first, last, isWorking } of entries) {
    if (last < first) refuse(`${where}: it ends before it starts`);
    if (first < 0 || last >= END_OF_TIME) refuse(`${where}: dates must lie in the years ${FIRST_YEAR} to ${LAST_YEAR}`);
    total += (last - first) / DAY + 1;
    if (total > MAX_DAYS) refuse(`${where}: a calendar can list ${MAX_DAYS} days at most`);
    for (let day = first; day <= last; day += DAY) (isWorking ? working : off).add(day);
  }
  if (total === 0) refuse("has no dates; write one a line, as yyyy-MM-dd");
  return {
    daysOff: [...off]
      .filter((day) => !working.has(day))
      .map(dateOf)
      .sort(),
    workingDays: [...working].map(dateOf).sort(),
  };
}
