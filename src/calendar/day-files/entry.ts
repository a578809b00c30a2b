import { invalid } from "../../model/errors.ts";

/** Days in a row, from the midnight of the first to that of the last, as wall times. */
export interface Entry {
  /** The line or event, for messages. */
  where: string;
  first: number;
  last: number;
  isWorking: boolean;
}

const NOT_WORKING = /[不非无無免停][需用]?(?:[上补補]?班|工作)|\b(?:non|not?(?: a)?|off)[- ]?work/i;
const WORKING = /[补補上调調]班|工作日|(?<!值)班(?!\p{Script=Han})|\bwork(?:ing)?(?:days?)?\b/iu;

export function marksWorkingDay(label: string): boolean {
  return WORKING.test(label) && !NOT_WORKING.test(label);
}

/** Whether a label makes its days working days rather than days off. */
export function readLabel(label: string, where: string): boolean {
  if (marksWorkingDay(label)) return true;
  // Notices use this word for the days off, and many feeds for the working days that pay for them.
  if (label.includes("调休") && !/假|(?<!调)休/.test(label)) {
    refuse(`${where}: 调休 can mean either kind of day; write 补班 for a working day or 放假 for a day off`);
  }
  return false;
}

export function refuse(message: string): never {
  throw invalid([{ path: "source", message }]);
}
