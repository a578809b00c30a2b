import { tidy } from "./pasted-text.ts";
import { DAY, HOUR, MINUTE, SECOND, WEEK } from "./wall-time.ts";

const MAX_LENGTH = 100;

/** Both spellings capture their amounts in this order. */
const UNITS = [WEEK, DAY, HOUR, MINUTE, SECOND, 1];

const AMOUNT = String.raw`(\d+(?:\.\d+)?)`;
const UNIT_NAMES = [
  "w|weeks?",
  "d|days?",
  "h|hrs?|hours?",
  "m|mins?|minutes?",
  "s|secs?|seconds?",
  "ms|millis|milliseconds?",
];
const IN_WORDS = new RegExp(`^(?=.)${UNIT_NAMES.map((names) => `(?:${AMOUNT} ?(?:${names}) ?)?`).join("")}$`, "i");
const IN_ISO_8601 = new RegExp(
  `^P(?=.)(?:${AMOUNT}W)?(?:${AMOUNT}D)?(?:T(?=.)(?:${AMOUNT}H)?(?:${AMOUNT}M)?(?:${AMOUNT}S)?)?$`,
  "i",
);

/** Milliseconds in "1d 2 hrs 30m", "90s" or "PT90S". Months and years have no fixed length, so they are not read. */
export function parseDuration(text: string): number | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const tidied = tidy(text);
  const match = IN_WORDS.exec(tidied) ?? IN_ISO_8601.exec(tidied);
  if (!match) return undefined;
  const total = Math.round(UNITS.reduce((sum, unit, index) => sum + unit * Number(match[index + 1] ?? 0), 0));
  return Number.isSafeInteger(total) ? total : undefined;
}
