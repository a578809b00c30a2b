import { parseDuration } from "../duration.ts";
import { SECOND } from "../wall-time.ts";
import {
  DATES,
  EVERY_YEAR,
  expandMacro,
  type Field,
  HOURS,
  MINUTES,
  MONTHS,
  onDates,
  onWeekdays,
  readList,
  splitFields,
  WEEKDAYS,
} from "./field.ts";
import { knownZone, MIN_PERIOD, type Reading, Refusal } from "./reading.ts";

const WEEKDAYS_TO_SIX: Field = { ...WEEKDAYS, max: 6 };
const GO_DURATION = /^(?:[\d.]+(?:h|m|s|ms))+$/;
const HAS_PLAIN_STAR = /(?:^|,)[*?](?:\/1)?(?:,|$)/;

/** robfig/cron, the parser behind a CronJob. */
export function readKubernetes(text: string): Reading {
  const [, zoneId, rest = text] = /^(?:CRON_)?TZ=(\S+) (.*)$/.exec(text) ?? [];
  const reading = rest.startsWith("@every ") ? readEvery(rest.slice("@every ".length)) : readFields(rest);
  return zoneId === undefined ? reading : { ...reading, zoneId: knownZone(zoneId) };
}

function readEvery(text: string): Reading {
  const period = GO_DURATION.test(text) ? parseDuration(text) : undefined;
  if (period === undefined)
    throw new Refusal("@every takes hours, minutes and seconds, as in @every 24h or @every 1h30m");
  // The original rounds down to whole seconds, and up to one.
  return { period: Math.max(MIN_PERIOD, period - (period % SECOND)) };
}

function readFields(text: string): Reading {
  const fields = text.startsWith("@") ? expandMacro(text) : text;
  const [minute = "", hour = "", date = "", month = "", weekday = ""] = splitFields(fields, [
    MINUTES,
    HOURS,
    DATES,
    MONTHS,
    WEEKDAYS,
  ]);
  const read = (list: string, field: Field): number[] =>
    readList(list.replaceAll("?", "*"), field, { openSteps: true });
  return {
    pattern: {
      seconds: [0],
      minutes: read(minute, MINUTES),
      hours: read(hour, HOURS),
      dates: onDates(read(date, DATES)),
      months: read(month, MONTHS),
      weekdays: onWeekdays(read(weekday, WEEKDAYS_TO_SIX)),
      daysMatch: HAS_PLAIN_STAR.test(date) || HAS_PLAIN_STAR.test(weekday) ? "both" : "either",
      years: EVERY_YEAR,
    },
    native: { gap: "skip", overlap: "both" },
  };
}
