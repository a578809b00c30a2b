import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { problemOf, timetableOf, upcoming } from "./listing.ts";

const TABLES = new URL("../../../shared/data/cron/", import.meta.url);

describe.for([
  ["spring", "SPRING"],
  ["quartz", "QUARTZ"],
  ["crontab", "KUBERNETES"],
  ["systemd", "SYSTEMD"],
])("%s.jsonl", ([file, syntax]) => {
  function casesOrSkip(skip) {
    skip(!existsSync(TABLES), "../shared/data/cron is absent");
    const lines = readFileSync(new URL(`${file}.jsonl`, TABLES), "utf8")
      .trim()
      .split("\n");
    return lines.map((line) => JSON.parse(line)).filter(({ bug }) => !bug);
  }

  test("gives the reference's next times", ({ skip }) => {
    const cases = casesOrSkip(skip).filter(({ invalid }) => !invalid);
    expect(cases.length).toBeGreaterThan(150);
    for (const { expression, zone, after, next } of cases) {
      const timetable = timetableOf(expression, {
        syntax,
        zoneId: zone,
        clockChange: "NATIVE",
        anchor: Date.parse(after),
      });
      expect.soft(upcoming(timetable, after, 5), `${expression} in ${zone} after ${after}`).toEqual(next);
      expect.soft(`${timetable.describe("en")} ${timetable.describe("zh")}`).not.toMatch(/undefined|NaN|false/);
    }
  });

  test("refuses what the reference refuses", ({ skip }) => {
    const cases = casesOrSkip(skip).filter(({ invalid }) => invalid);
    expect(cases.length).toBeGreaterThan(20);
    for (const { expression } of cases) {
      expect
        .soft(
          problemOf(() => timetableOf(expression, { syntax })),
          expression,
        )
        .toEqual({ path: "cronExpression", message: expect.stringContaining("cron") });
    }
  });
});
