import fc from "fast-check";
import { expect, test } from "vitest";
import { withDays } from "../../src/calendar/timetable.ts";
import { timetableOf } from "./listing.ts";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const TICK = 15 * MINUTE;

const CLOCK_CHANGES = [
  ["America/New_York", "2027-03-14"],
  ["America/New_York", "2027-11-07"],
  ["Europe/Berlin", "2027-10-31"],
  ["America/Santiago", "2027-09-05"],
  ["America/Santiago", "2027-04-04"],
  ["America/Nuuk", "2027-03-28"],
  ["America/Havana", "2027-11-07"],
  ["Australia/Lord_Howe", "2027-10-03"],
  ["Australia/Lord_Howe", "2027-04-04"],
  ["Antarctica/Troll", "2028-03-26"],
  ["Asia/Kathmandu", "2028-02-29"],
];

/** What the zone's clock shows at every quarter of an hour for 18 days, from Intl alone. */
const scans = CLOCK_CHANGES.map(([zoneId, date]) => {
  const format = new Intl.DateTimeFormat("sv", { timeZone: zoneId, dateStyle: "short", timeStyle: "short" });
  const ticks = Array.from({ length: (18 * DAY) / TICK }, (_, index) => {
    const instant = Date.parse(date) - 9 * DAY + index * TICK;
    return { instant, wall: Date.parse(`${format.format(instant).replace(" ", "T")}Z`) };
  });
  return { zoneId, ticks, middle: Date.parse(date) };
});

const upTo = (count, first = 0) => Array.from({ length: count }, (_, index) => first + index);
const someOf = (values) => fc.oneof(fc.constant(values), fc.subarray(values, { minLength: 1 }));

function scan(ticks, { minutes, hours, dates, weekdays }, clockChange) {
  const matches = (wall) => {
    const time = new Date(wall);
    return (
      minutes.includes(time.getUTCMinutes()) &&
      hours.includes(time.getUTCHours()) &&
      dates.includes(time.getUTCDate()) &&
      weekdays.includes(time.getUTCDay())
    );
  };
  const isFixed = clockChange === "ONCE" && hours.length < 24;
  const isHalfHourly = [0, 15, 30, 45].every(
    (minute) => minutes.includes(minute) || minutes.includes((minute + 15) % 60),
  );
  const seen = new Set();
  const slots = new Set<number>();
  for (const [index, { instant, wall }] of ticks.entries()) {
    if (matches(wall) && !(seen.has(wall) && isFixed && !isHalfHourly)) slots.add(instant);
    seen.add(wall);
    const expected = (ticks[index - 1]?.wall ?? wall) + TICK;
    for (let missing = expected; isFixed && missing < wall; missing += TICK) {
      if (matches(missing)) slots.add(instant + missing - expected);
    }
  }
  return ticks.filter(({ instant }) => slots.has(instant));
}

test("next, previous and count agree with a scan of the clock", () => {
  const fields = fc.record({
    minutes: someOf([0, 15, 30, 45]),
    hours: fc.oneof(someOf(upTo(24)), someOf([0, 1, 2, 3, 23])),
    dates: someOf(upTo(31, 1)),
    weekdays: someOf(upTo(7)),
  });
  const distance = fc.oneof(
    fc.integer({ min: -8 * DAY, max: 8 * DAY }),
    fc
      .tuple(fc.integer({ min: -48, max: 32 }), fc.integer({ min: -1, max: 1 }))
      .map(([ticks, ms]) => ticks * TICK + ms),
  );
  const property = fc.property(
    fc.constantFrom(...scans.keys()),
    fields,
    fc.constantFrom("ONCE", "NATIVE"),
    fc.option(fc.integer({ min: 2, max: 3 })),
    fc.array(fc.tuple(distance, distance), { minLength: 8, maxLength: 8 }),
    (scanIndex, picked, clockChange, everyNthDayOff, probes) => {
      const { zoneId, ticks, middle } = scans[scanIndex];
      const expression = `0 ${picked.minutes.join()} ${picked.hours.join()} ${picked.dates.join()} * ${picked.weekdays.join()}`;
      const isAccepted = (wall) => !everyNthDayOff || Math.floor(wall / DAY) % everyNthDayOff !== 0;
      const plain = timetableOf(expression, { syntax: "SPRING", zoneId, clockChange });
      const timetable = everyNthDayOff ? withDays(plain, (date) => isAccepted(Date.parse(date))) : plain;
      const slots = scan(ticks, picked, clockChange)
        .filter(({ wall }) => isAccepted(wall))
        .map(({ instant }) => instant);
      const ifScanned = (slot) => (slot >= ticks[0].instant && slot <= ticks.at(-1).instant ? slot : undefined);

      for (const [from, to] of probes.map((pair) => pair.map((away) => middle + away))) {
        expect(ifScanned(timetable.next(from))).toBe(slots.find((slot) => slot > from));
        expect(ifScanned(timetable.previous(from))).toBe(slots.findLast((slot) => slot < from));
        expect(timetable.count(from, to)).toBe(slots.filter((slot) => slot > from && slot <= to).length);
      }
    },
  );
  fc.assert(property, { seed: 20270314, numRuns: 600 });
});

test.for([
  ["CRONTAB", "10,40 1-3 * * *"],
  ["QUARTZ", "0 */20 1-3 * * ?"],
  ["SYSTEMD", "1..3:0/20"],
  ["EVENTBRIDGE", "cron(0/20 1-3 * * ? *)"],
  ["SPRING", "5/20 59 1,2 * * *"],
])("under NATIVE, %s walks back over the slots that it walks forward over", ([syntax, expression]) => {
  for (const { zoneId, middle } of scans) {
    const timetable = timetableOf(expression, { syntax, zoneId, clockChange: "NATIVE" });
    const start = middle - 2 * DAY - 7 * HOUR;
    let slot = timetable.next(start);
    for (let count = 2; count < 40; count++) {
      const following = timetable.next(slot);
      expect([timetable.previous(following), timetable.next(following - 1)]).toEqual([slot, following]);
      expect(timetable.count(start, following)).toBe(count);
      slot = following;
    }
  }
});
