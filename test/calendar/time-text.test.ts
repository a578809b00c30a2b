import { describe, expect, test } from "vitest";
import { formatDate } from "../../src/calendar/date-format.ts";
import { parseDuration } from "../../src/calendar/duration.ts";
import { parseInstant } from "../../src/calendar/instant.ts";
import { checkZone, localDate } from "../../src/calendar/zone.ts";
import { problemOf } from "./listing.ts";

describe("parseDuration", () => {
  test.for([
    ["1d 2 hrs 30m", 95_400_000],
    ["1 DAY", 86_400_000],
    ["2 weeks", 1_209_600_000],
    ["1h30m", 5_400_000],
    ["1.5h", 5_400_000],
    [" ９０s ", 90_000],
    ["500ms", 500],
    ["1m 5ms", 60_005],
    ["0s", 0],
    ["PT90S", 90_000],
    ["PT0.5S", 500],
    ["P1DT2H", 93_600_000],
  ])("reads %j", ([text, expected]) => {
    expect(parseDuration(text)).toBe(expected);
  });

  test.for(["", "90", "-5s", "1 month", "1y", "P1M", "P", "P1DT", "5s 1h", "99999999999999999999d"])(
    "refuses %j",
    (text) => {
      expect(parseDuration(text)).toBeUndefined();
    },
  );
});

describe("parseInstant", () => {
  test.for([
    ["2027-07-01", "Asia/Shanghai", "2027-06-30T16:00Z"],
    ["2027-07-01 09:30", "Europe/Berlin", "2027-07-01T07:30Z"],
    ["2027-07-01 09:30:15 Asia/Tokyo", "UTC", "2027-07-01T00:30:15Z"],
    ["2027-07-01 09:30 GMT+08:00", "UTC", "2027-07-01T01:30Z"],
    ["2027-07-01 09:30 -0330", "UTC", "2027-07-01T13:00Z"],
    ["2027-07-01 09:30 PST", "UTC", "2027-07-01T17:30Z"],
    ["2027-07-01 09:30 CST", "UTC", "2027-07-01T15:30Z"],
    ["2027-07-01 09:30 CST", "Asia/Shanghai", "2027-07-01T01:30Z"],
    ["2027-07-01T09:30:00.123456Z", "Asia/Shanghai", "2027-07-01T09:30:00.123Z"],
    ["2027-07-01T09:30+08:00[Asia/Shanghai]", "UTC", "2027-07-01T01:30Z"],
    ["2027-03-14 02:30", "America/New_York", "2027-03-14T07:30Z"],
    ["2027-11-07 01:30", "America/New_York", "2027-11-07T05:30Z"],
  ])("reads %s in %s", ([text, zoneId, expected]) => {
    expect(parseInstant(text, zoneId)).toBe(Date.parse(expected));
  });

  test.for([
    "",
    "2027-02-30",
    "2027-01-01 24:00",
    "2027-01-01 09:60",
    "01/02/2027",
    "2027-01-01 09:00 PM",
    "2027-01-01 09:00 IST",
  ])("refuses %j", (text) => {
    expect(parseInstant(text, "UTC")).toBeUndefined();
  });
});

describe("zones", () => {
  test.for(["Asia/Shanghai", "asia/shanghai ", "PRC", "+08:00", "+0800", "GMT+8", "UTC+08:00", "Etc/GMT-8"])(
    "%j is 8 hours ahead",
    (zoneId) => {
      const midnight = Date.parse("2027-01-01T16:00Z");
      expect([localDate(midnight - 1, zoneId), localDate(midnight, zoneId)]).toEqual(["2027-01-01", "2027-01-02"]);
    },
  );

  test.for([
    ["America/NewYork", "America/New_York"],
    ["berlin", "Europe/Berlin"],
    ["Asia/Beijing", "Asia/Shanghai"],
    ["CST", "Asia/Shanghai"],
    ["BST", "use a name"],
    ["+19:00", "an offset"],
    ["", "use a name"],
  ])("%j is refused with a hint", ([zoneId, hint]) => {
    expect(problemOf(() => checkZone(zoneId))).toEqual({ path: "zoneId", message: expect.stringContaining(hint) });
  });
});

describe("formatDate", () => {
  const instant = Date.parse("2028-03-30T17:04:05.006Z");

  test.for([
    ["yyyy-MM-dd'T'HH:mm:ss.SSSXXX", undefined, "2028-03-31T01:04:05.006+08:00"],
    ["yy年M月d日H点", undefined, "28年3月31日1点"],
    ["'dt='yyyyMMdd 'o''clock' ''", undefined, "dt=20280331 o'clock '"],
    ["yyyyMMdd", "-1d", "20280330"],
    ["yyyyMMdd", "-1 day", "20280330"],
    ["yyyyMMdd", "+1 week", "20280407"],
    ["yyyyMMdd", "-1 month", "20280229"],
    ["yyyyMMdd", "-1 year 1 month", "20270228"],
    ["dd HH:mm", "+2h", "31 03:04"],
    ["dd HH:mm", "-1d 2h 4m", "29 23:00"],
  ])("%s moved by %s", ([format, offset, expected]) => {
    expect(formatDate(instant, "Asia/Shanghai", format, offset)).toBe(expected);
  });

  test("a day is a calendar day, and hours are elapsed time", () => {
    const afterGap = Date.parse("2027-03-15T04:00Z");
    expect(formatDate(afterGap, "America/New_York", "dd HH:mmXXX", "-1d")).toBe("14 00:00-05:00");
    expect(formatDate(afterGap, "America/New_York", "dd HH:mmXXX", "-24h")).toBe("13 23:00-05:00");
    expect(formatDate(afterGap, "Z", "HH:mmXXX")).toBe("04:00Z");
  });

  test.for([
    ["YYYY-MM-dd", undefined, "format", "write yyyy"],
    ["yyyy-MM-DD", undefined, "format", "write dd"],
    ["yyyy-MM-ddTHH", undefined, "format", "in quotes"],
    ["yyyy'", undefined, "format", "not closed"],
    ["yyyy", "yesterday", "offset", "-1d"],
    ["yyyy", "-1", "offset", "-1d"],
    ["yyyy", "-1M", "offset", "months or minutes"],
    ["yyyy", "999999999 years", "offset", "100 years"],
  ])("refuses %s moved by %s", ([format, offset, path, hint]) => {
    expect(problemOf(() => formatDate(instant, "UTC", format, offset))).toEqual({
      path,
      message: expect.stringContaining(hint),
    });
  });
});
