import {
  DATES,
  EVERY_YEAR,
  expandMacro,
  type Grammar,
  HOURS,
  MINUTES,
  MONTHS,
  onDates,
  onWeekdays,
  readList,
  splitAdvice,
  splitFields,
  WEEKDAYS,
} from "./field.ts";
import type { Reading } from "./reading.ts";

/** Vixie cron, as Debian ships it. */
export function readCrontab(text: string): Reading {
  const fields = text.startsWith("@") ? expandMacro(text.toLowerCase()) : text;
  const [minute = "", hour = "", date = "", month = "", weekday = ""] = splitFields(fields, [
    MINUTES,
    HOURS,
    DATES,
    MONTHS,
    WEEKDAYS,
  ]);
  const warnings: string[] = [];
  const grammar: Grammar = {
    openSteps: false,
    backwards(first, last, field) {
      const advice = splitAdvice(first, last, field);
      warnings.push(`in the ${field.name} field, cron matches nothing with a range that runs backwards; ${advice}`);
      return [];
    },
  };
  // Vixie cron looks only at a field's first character, so */2 counts as a star.
  const isFixedTime = !minute.startsWith("*") && !hour.startsWith("*");
  return {
    pattern: {
      seconds: [0],
      minutes: readList(minute, MINUTES, grammar),
      hours: readList(hour, HOURS, grammar),
      dates: onDates(readList(date, DATES, grammar)),
      months: readList(month, MONTHS, grammar),
      weekdays: onWeekdays(readList(weekday, WEEKDAYS, grammar)),
      daysMatch: date.startsWith("*") || weekday.startsWith("*") ? "both" : "either",
      years: EVERY_YEAR,
    },
    native: isFixedTime ? { gap: "jump", overlap: "first" } : { gap: "skip", overlap: "both" },
    warnings,
  };
}
