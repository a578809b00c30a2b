/** What becomes of each slot: overlap, outages, pauses, jitter and failures. */
import { describe, expect, test } from "vitest";
import { simple, wait } from "../support/tasks.ts";
import { at, clockText, useTimelines } from "./timeline.ts";

const newServer = useTimelines();
const statusesOf = (runs) => runs.map(({ status }) => status);
const startsOf = (runs) => runs.map(({ startTime }) => clockText(startTime));

describe("while the last run is still going", () => {
  async function overlapping(fields) {
    const server = await newServer();
    await server.save(fields, "slow");
    await server.passTo("03:30");
    return server;
  }

  test("ALLOW, the default, starts another", async () => {
    const server = await overlapping({});
    expect(statusesOf(await server.runs())).toEqual(["RUNNING", "RUNNING", "RUNNING"]);
  });

  test("SKIP records the slot with the run that was in its way", async () => {
    const server = await overlapping({ overlapPolicy: "SKIP" });
    await server.finish();
    await server.passTo("04:00");
    expect(await server.history()).toEqual(["01:00 STARTED", "02:00 SKIPPED", "03:00 SKIPPED", "04:00 STARTED"]);
    const [first, skipped] = await server.records();
    expect(skipped).toMatchObject({ state: "POLLED", reason: `Run ${first.workflowId} was still going` });
  });

  test("QUEUE_ONE holds one slot, which starts when the run ends", async () => {
    const server = await overlapping({ overlapPolicy: "QUEUE_ONE" });
    expect(await server.history()).toEqual(["01:00 STARTED", "02:00 QUEUED", "03:00 SKIPPED"]);
    expect((await server.schedule()).queuedSlots).toBe(1);
    await server.finish("FAILED");
    expect(await server.history()).toEqual(["01:00 STARTED", "02:00 STARTED", "03:00 SKIPPED"]);
    expect((await server.runs())[1].input).toMatchObject({ _scheduledTime: at("02:00"), _executedTime: at("03:30") });
    expect((await server.records())[1].reason).toBeUndefined();
  });

  test("QUEUE_ALL runs every slot, one at a time and in order, across a restart", async () => {
    const server = await overlapping({ overlapPolicy: "QUEUE_ALL" });
    await server.close();
    await server.open();
    await server.finish();
    await server.passTo("04:00");
    expect(await server.history()).toEqual(["01:00 STARTED", "02:00 STARTED", "03:00 QUEUED", "04:00 QUEUED"]);
    await server.finish();
    await server.finish();
    expect(statusesOf(await server.runs())).toEqual(["COMPLETED", "COMPLETED", "COMPLETED", "RUNNING"]);
    expect((await server.schedule()).queuedSlots).toBe(0);
  });

  test("QUEUE_ALL holds no more than its limit when no worker comes, and the run says why it waits", async () => {
    const server = await newServer();
    await server.ok("PUT /metadata/workflow", [{ name: "unserved", tasks: [simple("nobody")] }]);
    await server.save({ overlapPolicy: "QUEUE_ALL" }, "unserved");
    const slots = await Promise.all(Array.from({ length: 1100 }, () => server.ok("POST /scheduler/schedules/job/run")));
    const counts = ["STARTED", "QUEUED", "SKIPPED"].map(
      (wanted) => slots.filter(({ outcome }) => outcome === wanted).length,
    );
    expect(counts).toEqual([1, 1000, 99]);
    const { workflowId } = slots.find((slot) => slot.workflowId);
    expect((await server.ok(`GET /workflow/${workflowId}/explain`)).tasks).toMatchObject([{ cause: "NO_WORKER" }]);
  });

  test("REPLACE terminates the run, and then starts the slot", async () => {
    const server = await overlapping({ overlapPolicy: "REPLACE" });
    expect(await server.history()).toEqual(["01:00 REPLACED", "02:00 REPLACED", "03:00 STARTED"]);
    const runs = await server.runs();
    expect(statusesOf(runs)).toEqual(["TERMINATED", "TERMINATED", "RUNNING"]);
    expect(runs[0].reasonForIncompletion).toContain("Replaced by the slot of 2100-03-01T02:00");
    await server.finish();
    await server.passTo("04:00");
    expect((await server.history()).slice(2)).toEqual(["03:00 STARTED", "04:00 STARTED"]);
  });

  test("the queue moves on when the run is removed", async () => {
    const server = await overlapping({ overlapPolicy: "QUEUE_ALL" });
    await server.client.runs.remove((await server.records())[0].workflowId, { terminate: true });
    await server.settle();
    expect(await server.history()).toEqual(["01:00 STARTED", "02:00 STARTED", "03:00 QUEUED"]);
  });

  test("the queue waits for a run that is retried before the schedule has heard of its end", async () => {
    const server = await overlapping({ overlapPolicy: "QUEUE_ONE" });
    await server.client.schedules.pauseAll();
    await server.finish("FAILED");
    await server.client.runs.retry((await server.records())[0].workflowId);
    await server.client.schedules.resumeAll();
    await server.settle();
    expect((await server.history())[1]).toBe("02:00 QUEUED");
    await server.finish();
    expect((await server.history())[1]).toBe("02:00 STARTED");
  });

  test("a queued slot that passes its deadline is missed", async () => {
    const server = await overlapping({ overlapPolicy: "QUEUE_ALL", startingDeadlineSeconds: 3600 });
    await server.finish();
    expect(await server.history()).toEqual(["01:00 STARTED", "02:00 MISSED", "03:00 STARTED"]);
  });

  test("a change to ALLOW starts the slots that wait", async () => {
    const server = await overlapping({ overlapPolicy: "QUEUE_ALL" });
    await server.save({ overlapPolicy: "ALLOW" }, "slow");
    expect(statusesOf(await server.runs())).toEqual(["RUNNING", "RUNNING", "RUNNING"]);
  });

  test("no slot that waits starts after a pause", async () => {
    const server = await overlapping({ overlapPolicy: "QUEUE_ALL" });
    await server.client.schedules.pause("job");
    await server.finish();
    await server.client.schedules.resume("job");
    await server.settle();
    expect(await server.history()).toEqual(["01:00 STARTED", "02:00 SKIPPED", "03:00 SKIPPED"]);
  });

  test("no slot that waits starts after a delete, even if the name is used again", async () => {
    const server = await overlapping({ overlapPolicy: "QUEUE_ALL" });
    const [{ workflowId }] = await server.records();
    await server.client.schedules.delete("job");
    await server.save({ overlapPolicy: "QUEUE_ALL" }, "slow");
    await server.client.runs.signal(workflowId);
    await server.passTo("05:00");
    await server.finish();
    expect(await server.history()).toEqual(["04:00 STARTED", "05:00 STARTED"]);
    expect((await server.client.runs.search()).totalHits).toBe(3);
  });
});

describe("after an outage", () => {
  const EVERY_MINUTE = { cronExpression: "0 * * * * *" };
  const CATCHING_UP = { runCatchupScheduleInstances: true };

  test("of 1,000 slots, one record stands for all but the latest, and firing goes on", async () => {
    const server = await newServer();
    await server.save(EVERY_MINUTE);
    await server.jumpTo("16:40:30");
    await server.passTo("16:41");
    expect(await server.history()).toEqual(["00:01 to 16:39 (999) MISSED", "16:40 STARTED", "16:41 STARTED"]);
    expect((await server.records())[0].reason).toContain("only the latest slot runs");
  });

  test("of months, a schedule for every second still makes one record", async () => {
    const server = await newServer();
    await server.save({ cronExpression: "* * * * * *", zoneId: "Europe/Berlin" });
    await server.jumpTo("12-01 00:00");
    const count = (at("12-01 00:00") - at("00:00")) / 1000 - 1;
    expect(await server.history()).toEqual([`00:00:01 to 11-30 23:59:59 (${count}) MISSED`, "12-01 00:00 STARTED"]);
  });

  test.for([
    [undefined, ["03:30", "03:30:00.050", "03:30:00.100", "04:00"]],
    [2, ["03:30", "03:30:00.500", "03:30:01", "04:00"]],
  ])("catch-up runs every slot in order, at its pace (%s)", async ([catchupPerSecond, starts]) => {
    const server = await newServer();
    await server.save({ ...CATCHING_UP, catchupPerSecond });
    await server.jumpTo("03:30");
    await server.passTo("04:00");
    expect(await server.history()).toEqual(["01:00 STARTED", "02:00 STARTED", "03:00 STARTED", "04:00 STARTED"]);
    expect(startsOf(await server.runs())).toEqual(starts);
  });

  test("startingDeadlineSeconds bounds catch-up", async () => {
    const server = await newServer();
    await server.save({ ...EVERY_MINUTE, ...CATCHING_UP, startingDeadlineSeconds: 100 });
    await server.jumpTo("16:40:30");
    await server.passTo("16:40:40");
    expect(await server.history()).toEqual(["00:01 to 16:38 (998) MISSED", "16:39 STARTED", "16:40 STARTED"]);
    expect((await server.records())[0].reason).toContain("startingDeadlineSeconds (100)");
  });

  test("the latest slot runs up to its deadline, and not after", async () => {
    const server = await newServer();
    await server.save({ startingDeadlineSeconds: 60 });
    await server.jumpTo("02:01");
    await server.jumpTo("05:01:00.001");
    expect(await server.history()).toEqual(["01:00 MISSED", "02:00 STARTED", "03:00 to 05:00 (3) MISSED"]);
  });

  test("a pause or a delete ends the catching up", async () => {
    const server = await newServer();
    for (const name of ["job", "deleted"]) await server.save({ name, ...CATCHING_UP });
    await server.jumpTo("05:30");
    await server.client.schedules.pause("job");
    await server.client.schedules.delete("deleted");
    await server.passTo("05:40");
    await server.client.schedules.resume("job");
    await server.passTo("05:50");
    expect(await server.history()).toEqual(["01:00 STARTED", "02:00 to 05:00 (4) SKIPPED"]);
    expect((await server.client.runs.search()).totalHits).toBe(2);
  });

  test("a save keeps the slots that are owed, unless it changes the times", async () => {
    const server = await newServer();
    for (const name of ["job", "retimed"]) await server.save({ name, ...CATCHING_UP });
    await server.jumpTo("03:30");
    await server.save({ ...CATCHING_UP, description: "new" });
    await server.save({ ...CATCHING_UP, name: "retimed", cronExpression: "0 15 * * * *" });
    await server.passTo("03:40");
    expect(await server.history()).toEqual(["01:00 STARTED", "02:00 STARTED", "03:00 STARTED"]);
    expect(await server.history("retimed")).toEqual(["01:00 STARTED", "02:00 to 03:00 (2) MISSED"]);
  });
});

test.for([false, true])("slots that pass in a pause never run (catch-up: %s)", async (catchesUp) => {
  const server = await newServer();
  await server.save({ runCatchupScheduleInstances: catchesUp });
  await server.client.schedules.pause("job");
  await server.passTo("02:30");
  await server.client.schedules.resume("job");
  await server.passTo("03:00");
  expect(await server.history()).toEqual(["01:00 to 02:00 (2) SKIPPED", "03:00 STARTED"]);
  expect((await server.records())[0].reason).toBe("The schedule was paused");
});

test("a slot does not fire a millisecond early, nor again when the clock is set back", async () => {
  const server = await newServer();
  await server.save();
  await server.jumpTo("00:59:59.999");
  expect(await server.history()).toEqual([]);
  await server.jumpTo("01:00");
  await server.jumpTo("00:30");
  await server.save({ zoneId: "Asia/Tokyo" });
  await server.passTo("02:00");
  expect(await server.history()).toEqual(["01:00 STARTED", "02:00 STARTED"]);
});

test("a WAIT ends when it is due, and no earlier", async () => {
  const server = await newServer();
  const id = await server.start([wait("short", "3s"), wait("long", "45s")]);
  for (const time of ["00:00:02.999", "00:00:03", "00:00:47.999", "00:00:48"]) await server.jumpTo(time);
  expect((await server.run(id)).tasks.map(({ endTime }) => clockText(endTime))).toEqual(["00:00:03", "00:00:48"]);
});

describe("jitter", () => {
  async function delays(fields, options = {}) {
    const server = await newServer(options);
    await server.save({ scheduleEndTime: at("08:00"), ...fields });
    await server.passTo("10:00");
    const records = await server.records();
    expect(await server.history()).toEqual([1, 2, 3, 4, 5, 6, 7, 8].map((hour) => `0${hour}:00 STARTED`));
    return records.map(({ executionTime, scheduledTime }) => executionTime - scheduledTime);
  }

  test.for([
    ["its own limit", { jitterSeconds: 60 }, {}, 60_000],
    ["the server's limit", {}, { jitterMs: 5000 }, 5000],
    ["the deadline", { jitterSeconds: 600, startingDeadlineSeconds: 30 }, {}, 30_000],
  ])("delays each slot at random, within %s", async ([, fields, options, limit]) => {
    const all = await delays(fields, options);
    expect(Math.min(...all)).toBeGreaterThanOrEqual(0);
    expect(Math.max(...all)).toBeLessThan(limit);
    expect(new Set(all).size).toBeGreaterThan(1);
  });

  test("never carries a slot into the next one", async () => {
    const server = await newServer();
    await server.save({ jitterSeconds: 86_400 });
    await server.passTo("04:59:59");
    expect(await server.history()).toEqual(["01:00 STARTED", "02:00 STARTED", "03:00 STARTED", "04:00 STARTED"]);
  });

  test("of 0 overrides the server's", async () => {
    expect(await delays({ jitterSeconds: 0 }, { jitterMs: 5000 })).toEqual(Array(8).fill(0));
  });
});

describe("pauseAfterFailures", () => {
  test("counts failed runs in a row; a success starts again, and a stopped run counts for nothing", async () => {
    const server = await newServer();
    await server.save({ pauseAfterFailures: 2 }, "slow");
    await server.passTo("05:00");
    for (const status of ["FAILED", "COMPLETED", "FAILED"]) await server.finish(status);
    await server.client.runs.terminate((await server.records())[3].workflowId);
    await server.settle();
    expect(await server.schedule()).toMatchObject({ paused: false, failuresInARow: 1 });

    await server.finish("FAILED");
    await server.passTo("06:30");
    const pausedReason = "Paused by itself after 2 failed runs in a row";
    expect(await server.schedule()).toMatchObject({ paused: true, pausedReason });
    await server.client.schedules.resume("job");
    expect(await server.schedule()).toMatchObject({ paused: false, failuresInARow: 0 });
    expect((await server.history()).at(-1)).toBe("06:00 SKIPPED");
  });

  test("counts slots that could not start", async () => {
    const server = await newServer();
    await server.save({ pauseAfterFailures: 2 }, "absent");
    await server.passTo("05:00");
    expect(await server.history()).toEqual(["01:00 FAILED", "02:00 FAILED"]);
    expect((await server.schedule()).paused).toBe(true);
  });

  test("drops the slots that wait behind the last failure", async () => {
    const server = await newServer();
    await server.save({ pauseAfterFailures: 1, overlapPolicy: "QUEUE_ALL" }, "slow");
    await server.passTo("02:00");
    await server.finish("FAILED");
    expect(await server.history()).toEqual(["01:00 STARTED", "02:00 SKIPPED"]);
  });

  test("forgets its count when it is cleared, as successes then go unseen", async () => {
    const server = await newServer();
    await server.save({ pauseAfterFailures: 2 }, "absent");
    await server.passTo("01:00");
    await server.save({ pauseAfterFailures: null });
    await server.passTo("02:00");
    await server.save({ pauseAfterFailures: 1 });
    expect(await server.schedule()).toMatchObject({ paused: false, failuresInARow: 0 });
  });
});

describe("run now", () => {
  test("starts a run with further input, also while paused, and moves no slot", async () => {
    const server = await newServer();
    await server.save({ startWorkflowRequest: { name: "quick", input: { a: 1, b: 1 } } });
    await server.passTo("00:10");
    await server.client.schedules.pause("job");
    const record = await server.client.schedules.run("job", { input: { b: 2 } });
    expect(record).toMatchObject({ origin: "MANUAL", outcome: "STARTED" });
    expect((await server.run(record.workflowId)).input).toMatchObject({ a: 1, b: 2, _scheduledTime: at("00:10") });
    await server.client.schedules.resume("job");
    await server.passTo("01:00");
    expect(await server.history()).toEqual(["00:10 STARTED", "01:00 STARTED"]);
    expect((await server.runs())[1].input.b).toBe(1);
  });

  test("follows the overlap policy, also when calls come together", async () => {
    const server = await newServer();
    await server.save({ overlapPolicy: "QUEUE_ONE" }, "slow");
    const records = await Promise.all([1, 2, 3].map(() => server.client.schedules.run("job")));
    expect(records.map(({ outcome }) => outcome).sort()).toEqual(["QUEUED", "SKIPPED", "STARTED"]);
    await server.finish();
    expect(statusesOf(await server.runs())).toEqual(["COMPLETED", "RUNNING"]);
  });

  test("refuses an unknown schedule or field", async () => {
    const server = await newServer();
    await server.save();
    expect(await server.refusal(404, "POST /scheduler/schedules/x/run")).toBe("Schedule 'x' not found");
    expect(await server.refusal(400, "POST /scheduler/schedules/job/run", { inputs: {} })).toContain("'input'");
  });
});
