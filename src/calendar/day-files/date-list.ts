import { tidy } from "../pasted-text.ts";
import { wallTime } from "../wall-time.ts";
import { type Entry, marksWorkingDay, readLabel, refuse } from "./entry.ts";

const DATE = String.raw`(?<!\d)(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d{8}|\d{4} ?年 ?\d\d? ?月 ?\d\d?)(?!\d)(?: ?[日号])?`;
const WEEKDAY_NOTE = String.raw`(?: ?\((?:周|星期).\))?`;
const THROUGH = String.raw` ?(?:\.{2,3}|--?|[~/至到]|to|through) ?`;
const DATE_OR_RANGE = new RegExp(`(${DATE})${WEEKDAY_NOTE}(?:${THROUGH}(${DATE}))?`, "i");

const DAY_OR_MONTH_FIRST = /\b\d\d?[-/.]\d\d?[-/.]\d{2,4}\b/;
/** Digits that were meant as a date, or as the end of a range. In a label they would be lost without a word. */
const STRAY_DATE = /\d[-/.]\d|\d ?[月日号]|\d{5}|\b\d\d?(?:st|nd|rd|th)?,? (?:[a-z]{3,9} )?\d{4}\b|\d\dZ/i;
const CUT_SHORT = new RegExp(String.raw`^(?:${THROUGH}|, ?)\d\d?(?:[,; ]|$)|^ ?(?:\.\.|[~至到])`, "i");
const RANGE_COLUMNS = /\b(?:start|end|from|until)|开始|结束|起始|截止/i;
const YES_OR_NO_CELL = /(?:^|[,; ])(?:true|false|是|否)(?:[,; ]|$)/i;

const ADVICE = `Give each date or range its own label ("2027-02-06..2027-02-12 off", "2027-02-20 work"), and start a comment with #`;

export function* readDateList(text: string): Generator<Entry> {
  let hasDates = false;
  for (const [index, raw] of text.split(/\r\n|[\r\n]/).entries()) {
    const where = `line ${index + 1}`;
    const line = tidy(tidy(raw).replace(/#.*/, "").replaceAll('"', ""));
    if (/^[,; ]*$/.test(line)) continue;
    if (DATE_OR_RANGE.test(line)) {
      hasDates = true;
      yield* readLine(line, where);
      continue;
    }
    checkLabel(line, where);
    // A title or a header row is harmless, unless it changes what the dates below it mean.
    if (hasDates || marksWorkingDay(line) || RANGE_COLUMNS.test(line)) {
      refuse(`${where}: '${line.slice(0, 40)}' has no date. ${ADVICE}`);
    }
  }
}

/** Text before the first date labels the whole line. Other text labels the date that it follows. */
function* readLine(line: string, where: string): Generator<Entry> {
  const [lineLabel = "", ...parts] = line.split(DATE_OR_RANGE) as (string | undefined)[];
  checkLabel(lineLabel, where);
  const isWorkingLine = readLabel(lineLabel, where);
  const [, , between = "", , , after = ""] = parts;
  const hasLabelCell = /\p{L}.*[,;] ?$/u.test(lineLabel.slice(-40)) || /^ ?[,;] ?\p{L}/u.test(after);
  if (parts.length === 6 && /^[,; ]+$/.test(between) && hasLabelCell) {
    refuse(`${where}: are these two days or a range? Join a range with '..', or give each day its own line`);
  }
  for (let index = 0; index < parts.length; index += 3) {
    const [first = "", last = first, label = ""] = parts.slice(index, index + 3);
    checkLabel(label, where);
    yield {
      where,
      first: readDate(first, where),
      last: readDate(last, where),
      isWorking: isWorkingLine || readLabel(label, where),
    };
  }
}

function checkLabel(label: string, where: string): void {
  const [unclear] = DAY_OR_MONTH_FIRST.exec(label) ?? [];
  if (unclear) refuse(`${where}: in ${unclear} the day and the month could be either way round; write yyyy-MM-dd`);
  const shown = label.trim().slice(0, 40);
  if (STRAY_DATE.test(label) || CUT_SHORT.test(label))
    refuse(`${where}: '${shown}' is not a whole date; write yyyy-MM-dd`);
  if (YES_OR_NO_CELL.test(label))
    refuse(`${where}: '${shown}' does not say which kind of day it is; write work or off`);
}

function readDate(text: string, where: string): number {
  const [, year, month, day] = /^(\d{4})\D*(\d\d?)\D*(\d\d?)/.exec(text) ?? [];
  return wallTime(Number(year), Number(month), Number(day)) ?? refuse(`${where}: there is no such date as ${text}`);
}
