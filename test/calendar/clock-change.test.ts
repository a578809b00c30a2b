import { expect, test } from "vitest";
import { timetableOf, upcoming } from "./listing.ts";

// New York loses 02:00-03:00 at 07:00Z on 14 March 2027, and repeats 01:00-02:00 at 06:00Z on 7 November.
const GAP = "2027-03-14T05:45:00Z";
const OVERLAP = "2027-11-07T04:45:00Z";

function slots(expression, after, spec) {
  const timetable = timetableOf(expression, { zoneId: "America/New_York", ...spec });
  return upcoming(timetable, after, 3)
    .map((slot) => slot.slice(8, 16))
    .join(" ");
}

test.for([
  ["0 30 2 * * *", GAP, "14T07:30 15T06:30 16T06:30"],
  ["0 30 2 * * ? *", GAP, "14T07:30 15T06:30 16T06:30"],
  ["02:30", GAP, "14T07:30 15T06:30 16T06:30"],
  ["at(2027-03-14T02:30:00)", GAP, "14T07:30"],
  ["10,40 2 * * *", GAP, "14T07:10 14T07:40 15T06:10"],
  ["30 2,3 * * *", GAP, "14T07:30 15T06:30 15T07:30"],
  ["30 * * * *", GAP, "14T06:30 14T07:30 14T08:30"],
  ["0 30 1 * * *", OVERLAP, "07T05:30 08T06:30 09T06:30"],
  ["0 30 1 * * *", "2027-11-07T06:10:00Z", "08T06:30 09T06:30 10T06:30"],
  ["0 30 * * * ? *", OVERLAP, "07T05:30 07T06:30 07T07:30"],
  ["*:0/30", OVERLAP, "07T05:00 07T05:30 07T06:00"],
  ["*/30 0-6 * * *", OVERLAP, "07T05:00 07T05:30 07T06:00"],
])("ONCE: %s after %s", ([expression, after, expected]) => {
  expect(slots(expression, after)).toBe(expected);
});

test.for([
  ["30 2 * * *", GAP, "14T07:00 15T06:30 16T06:30"],
  ["30 */2 * * *", GAP, "14T08:30 14T10:30 14T12:30"],
  ["*/30 2 * * *", GAP, "15T06:00 15T06:30 16T06:00"],
  ["30 1 * * *", OVERLAP, "07T05:30 08T06:30 09T06:30"],
  ["30 * * * *", OVERLAP, "07T05:30 07T06:30 07T07:30"],
  ["cron(30 2 * * ? *)", GAP, "15T06:30 16T06:30 17T06:30"],
  ["cron(30 1 * * ? *)", OVERLAP, "07T05:30 08T06:30 09T06:30"],
  ["cron(30 * * * ? *)", OVERLAP, "07T05:30 07T07:30 07T08:30"],
])("NATIVE: %s after %s", ([expression, after, expected]) => {
  expect(slots(expression, after, { clockChange: "NATIVE" })).toBe(expected);
});

test("ONCE shifts by the length of the gap, at midnight too", () => {
  expect(slots("15 2 * * *", "2027-10-02T00:00:00Z", { zoneId: "Australia/Lord_Howe" })).toBe(
    "02T15:45 03T15:15 04T15:15",
  );
  expect(slots("@daily", "2027-09-04T12:00:00Z", { zoneId: "America/Santiago" })).toBe("05T04:00 06T03:00 07T03:00");
});

test.for(["0 30 1 * * *", "0 30 2 * * *"])("ONCE gives %s one slot for each day of a year", (expression) => {
  const timetable = timetableOf(expression, { zoneId: "America/New_York" });
  expect(timetable.count(Date.UTC(2027, 0), Date.UTC(2028, 0))).toBe(365);
});
