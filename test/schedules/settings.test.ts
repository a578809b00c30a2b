import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parseDocuments } from "../../src/cli/files/documents.ts";
import { readSettings } from "../../src/settings.ts";
import { eventually } from "../support/api.ts";
import { newFolder } from "../support/folders.ts";
import { spawnServer } from "../support/server.ts";
import { at, useTimelines } from "./timeline.ts";

const read = (yaml, more = {}) => readSettings({ file: parseDocuments("a.yaml", yaml, "yaml")[0].value, ...more });
const DEFAULTS = readSettings({}).settings;

const ACTING = [
  ["enabled", false, "scheduler"],
  ["scheduler-time-zone", "Asia/Shanghai", "defaultZone"],
  ["archival-max-records", 5, "slotRecordsKept"],
  ["archival-max-record-threshold", 10, "slotRecordsThreshold"],
  ["jitter-max-ms", 300, "jitterMs"],
  ["max-schedule-jitter-ms", 1000, "jitterMs"],
  ["initial-delay-ms", 15_000, "schedulerDelayMs"],
];
const NOT_NEEDED = [
  "polling-interval",
  "polling-thread-count",
  "poll-batch-size",
  "archival-thread-count",
  "archival-poll-batch-size",
  "archival-maintenance-interval-record-count",
  "archival-maintenance-lock-seconds",
  "archival-maintenance-lock-try-seconds",
  "cache.enabled",
  "cache-enabled",
  "redis.archival-ttl-days",
  "user-cache-expire-after-write-seconds",
  "user-cache-max-size",
];

describe.for([
  ["dotted", (key, value) => `conductor.scheduler.${key}: ${value}`],
  ["nested", (key, value) => `conductor:\n  scheduler:\n    ${key.replace(".", ":\n      ")}: ${value}`],
  ["half nested and quoted", (key, value) => `conductor:\n  scheduler.${key}: "${value}"`],
])("Conductor's keys, %s", ([, written]) => {
  test.for(ACTING)("%s sets one setting and no other", ([key, value, setting]) => {
    expect(read(written(key, value))).toEqual({ settings: { ...DEFAULTS, [setting]: value }, notNeeded: [] });
  });

  test("the rest load, change nothing, and are named", () => {
    for (const key of NOT_NEEDED) {
      expect(read(written(key, 1))).toEqual({ settings: DEFAULTS, notNeeded: [`conductor.scheduler.${key}`] });
    }
  });
});

test("a key may be in camelCase or left blank; of the two for jitter the smaller counts", () => {
  const { settings } = read(
    "conductor.scheduler:\n  schedulerTimeZone: +08:00\n  enabled:\n  jitter-max-ms: 0\n  max-schedule-jitter-ms: 1000",
  );
  expect(settings).toEqual({ ...DEFAULTS, defaultZone: "+08:00", jitterMs: 0 });
});

test("a flag wins over a variable, and that over the file", () => {
  const env = { DOWNBEAT_JITTER_MS: "2", DOWNBEAT_PORT: "2", DOWNBEAT_REQUIRE_ZONE: "true", DOWNBEAT_DB: "" };
  const { settings } = read("port: 1\njitterMs: 1\ndb: a.db", { env, flags: { port: "3" } });
  expect(settings).toMatchObject({ port: 3, jitterMs: 2, db: "a.db", requireZone: true });
});

test.for([
  ["conductor.scheduler.scheduler-time-zone: CST", /conductor.scheduler.scheduler-time-zone: .*CST/],
  ["conductor.scheduler.initial-delay-ms: 15s", /conductor.scheduler.initial-delay-ms: .*number/],
  ["conductor.scheduler:\n  jitter-max-ms: soon\n  max-schedule-jitter-ms: 1", /jitter-max-ms: .*number/],
  ["conductor.scheduler:\n  jitter-max-ms: 1\n  max-schedule-jitter-ms: soon", /schedule-jitter-ms: .*number/],
  ["scheduler: true\nconductor.scheduler.enabled: false", /enabled: contradicts scheduler/],
  ["requireZones: true", /requireZones: is not a setting; did you mean 'requireZone'/],
  ["allowed-host: [a.test, http://b.test]", /allowed-host: must be a host name/],
])("%j is refused by the name that it was given", ([yaml, message]) => {
  expect(() => read(yaml)).toThrow(message);
});

describe("on a server", () => {
  const newServer = useTimelines();

  /** Sets the clock, and waits until a timer of another kind shows that the server has seen the time. */
  async function reach(server, time) {
    await server.client.delayed.set("witness", { at: at(time), startWorkflowRequest: { name: "slow" } });
    vi.setSystemTime(at(time));
    await eventually(async () => expect((await server.client.delayed.get("witness")).status).toBe("STARTED"));
  }
  const firedRuns = async (server) => (await server.client.runs.search({ query: "workflowType=quick" })).totalHits;

  test("with the scheduler off, there are no routes and nothing fires", async () => {
    const server = await newServer();
    await server.save();
    await server.close();
    await server.open({ scheduler: false });
    await reach(server, "01:30");
    expect([(await server.call("GET /scheduler/schedules")).status, await firedRuns(server)]).toEqual([404, 0]);
  });

  test("nothing fires before the initial delay has passed", async () => {
    const server = await newServer({ schedulerDelayMs: 90 * 60_000 });
    await server.save();
    await reach(server, "01:29:59");
    expect(await firedRuns(server)).toBe(0);
    await server.jumpTo("01:30");
    expect(await server.history()).toEqual(["01:00 STARTED"]);
  });

  test("serve reads --config, and says in one line which keys it does not need", async () => {
    const folder = newFolder();
    onTestFinished(() => folder.remove());
    const config = join(folder.path, "downbeat.yaml");
    const keys =
      "    scheduler-time-zone: Asia/Shanghai\n    polling-interval: 100\n    cache:\n      enabled: false\n";
    writeFileSync(config, `db: ${join(folder.path, "a.db")}\nconductor:\n  scheduler:\n${keys}`);
    const server = await spawnServer(["--config", config, "--require-zone"]);
    expect(await server.client.schedules.status()).toMatchObject({ defaultZoneId: "Asia/Shanghai", requireZone: true });
    expect(await server.process.kill("SIGINT")).toBe(0);
    expect(server.process.log.filter(({ msg }) => msg.includes("not needed"))).toMatchObject([
      { keys: ["conductor.scheduler.polling-interval", "conductor.scheduler.cache.enabled"] },
    ]);
  });
});
