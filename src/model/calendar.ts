import { z } from "zod";
import { listOf, name, sharingFields, strict, time } from "./fields.ts";

/** In the order of `Date.getUTCDay`. */
export const WEEKDAYS = ["SUNDAY", "MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY"] as const;

const dates = listOf(z.iso.date("must be a date written yyyy-MM-dd"));
const weekend = z.array(z.enum(WEEKDAYS));

const fields = { description: z.string().optional(), daysOff: dates, workingDays: dates, ...sharingFields };

export const calendarRequestSchema = strict({
  name: name.optional(),
  ...fields,
  source: z.string().optional().describe("A date list or an iCalendar file, whose days are added to the two lists"),
  weekend: weekend
    .optional()
    .describe("Days of the week that are off. Left out: Saturday and Sunday if there are working days, else none"),
  createTime: time.optional(),
  updateTime: time.optional(),
});
export type CalendarRequest = z.output<typeof calendarRequestSchema>;

export const calendarSchema = z
  .object({ name, ...fields, weekend, createTime: z.int(), updateTime: z.int() })
  .meta({ id: "Calendar" });
export type Calendar = z.output<typeof calendarSchema>;
