/** Conductor's scheduler routes, as its clients call them. */
import { describe, expect, test } from "vitest";
import { at, clockText, hourly, useTimelines } from "./timeline.ts";

const newServer = useTimelines();
const SCHEDULES = "/scheduler/schedules";
const namesOf = (schedules) => schedules.map(({ name }) => name);

describe("saving", () => {
  test("gives the stored schedule, with Conductor's defaults and without nulls or unknown fields", async () => {
    const server = await newServer();
    const saved = await server.save({ description: null, tags: [], createdBy: "me", nextRunTime: 5 });
    expect(saved).toMatchObject({
      name: "job",
      cronExpression: "0 0 * * * *",
      zoneId: "UTC",
      cronSchedules: [],
      runCatchupScheduleInstances: false,
      paused: false,
      startWorkflowRequest: { name: "quick", input: {}, taskToDomain: {}, priority: 0 },
      createTime: at("00:00"),
      createdBy: "",
      nextRunTime: at("01:00"),
    });
    expect(Object.keys(saved)).not.toContain("description");
    expect(Object.keys(saved)).not.toContain("tags");
    expect(await server.ok(`GET ${SCHEDULES}/job`)).toEqual(saved);
  });

  test("again replaces it, keeps createTime, and counts the next slot from now", async () => {
    const server = await newServer();
    await server.save({ paused: true, description: "old" });
    await server.passTo("00:40");
    const saved = await server.save({ cronExpression: "0 30 * * * *" });
    expect(saved).toMatchObject({ paused: false, createTime: at("00:00"), updatedTime: at("00:40") });
    expect(saved.description).toBeUndefined();
    await server.passTo("02:00");
    expect(await server.history()).toEqual(["01:30 STARTED"]);
  });

  test("refuses what could never fire, names the field, and changes nothing", async () => {
    const server = await newServer();
    const before = await server.save();
    for (const [fields, message] of [
      [{ name: undefined }, /^name: is required/],
      [{ cronExpression: undefined }, /^cronExpression: is required/],
      [{ cronExpression: "0 61 * * * *" }, /^cronExpression: .*cron.*minute/],
      [{ cronSchedules: [{ cronExpression: "@daily" }, { cronExpression: "?" }] }, /^cronSchedules\[1\].cronExpr/],
      [{ zoneId: "Asia/Shangai" }, /^zoneId: .*Asia\/Shanghai/],
      [{ startWorkflowRequest: {} }, /^startWorkflowRequest.name: is required/],
      [{ startWorkflowRequest: { name: "x", priority: 100 } }, /^startWorkflowRequest.priority/],
      [{ startWorkflowRequest: { name: "x", workflowDef: { name: "x", tasks: [] } } }, /^startWorkflowRequest.workf/],
      [{ scheduleEndTime: at("05:00") / 1000 }, /^scheduleEndTime: looks like seconds/],
      [{ scheduleStartTime: at("05:00"), scheduleEndTime: at("04:00") }, /^scheduleEndTime: is before/],
    ]) {
      expect(await server.refusal(400, `POST ${SCHEDULES}`, hourly(fields))).toMatch(message);
    }
    expect(await server.refusal(400, `POST ${SCHEDULES}`, "{name")).toContain("not JSON");
    expect(await server.ok(`GET ${SCHEDULES}`)).toEqual([before]);
  });

  test("a workflow need not exist: its slots fail until it does, and are not tried again", async () => {
    const server = await newServer();
    expect((await server.save({}, "later")).warnings).toEqual([expect.stringContaining("no workflow 'later'")]);
    await server.passTo("01:30");
    await server.client.workflows.save({ ...(await server.client.workflows.get("quick")), name: "later" });
    await server.passTo("02:00");
    const [failed, started, ...more] = await server.records();
    expect(failed).toMatchObject({ state: "FAILED", reason: expect.stringContaining("'later' not found") });
    expect([failed.workflowId, started.state, more]).toEqual([undefined, "EXECUTED", []]);
  });

  test.for(["prod:report", "日报 a/b?c#(d), 'e' 100%", "search"])("a schedule named %s works", async (name) => {
    const server = await newServer();
    await server.save({ name });
    await server.passTo("01:00");
    await server.client.schedules.pause(name);
    expect(await server.history(name)).toEqual(["01:00 STARTED"]);
    expect(await server.schedule(name)).toMatchObject({ name, paused: true });
  });
});

test("a slot starts the request as it is given, and leaves a record", async () => {
  const server = await newServer();
  const request = { name: "quick", version: 1, correlationId: "${c}", priority: 7, taskToDomain: { "*": "eu" } };
  const body = JSON.stringify(hourly({ zoneId: "+08:00", startWorkflowRequest: { ...request, input: { id: "ID" } } }));
  await server.ok(`POST ${SCHEDULES}`, body.replace('"ID"', "1873456789012345677"));
  await server.jumpTo("01:00:02");

  const [record] = await server.records();
  expect(record).toMatchObject({
    scheduleName: "job",
    scheduledTime: at("01:00"),
    executionTime: at("01:00:02"),
    workflowName: "quick",
    state: "EXECUTED",
    zoneId: "+08:00",
    startWorkflowRequest: request,
  });
  expect(Object.keys(record.startWorkflowRequest.input)).toEqual(["id"]);
  const run = await server.run(record.workflowId);
  expect(run).toMatchObject({ status: "COMPLETED", correlationId: "${c}", priority: 7, taskToDomain: { "*": "eu" } });
  expect(String(run.input.id)).toBe("1873456789012345677");
  expect(run.input).toMatchObject({
    _startedByScheduler: "job",
    _scheduledTime: at("01:00"),
    _executedTime: at("01:00:02"),
    _executionId: record.executionId,
    _schedulerCron: "0 0 * * * *",
  });
});

test("cronSchedules replace the expression, each in its own zone, and share a slot that they have in common", async () => {
  const server = await newServer();
  const cronSchedules = [
    { cronExpression: "0 0 10,11 * * *", zoneId: "Asia/Shanghai" },
    { cronExpression: "0 0 3,4 * * *" },
  ];
  const { warnings } = await server.save({ zoneId: "Asia/Tokyo", cronSchedules });
  expect(warnings).toEqual([expect.stringContaining("does not apply to cronSchedules")]);
  await server.passTo("06:00");
  expect((await server.runs()).map(({ input }) => [input._periodEnd, input._schedulerCron])).toEqual([
    ["2100-03-01T10:00:00+08:00", "0 0 10,11 * * *"],
    ["2100-03-01T11:00:00+08:00", "0 0 10,11 * * *"],
    ["2100-03-01T04:00:00Z", "0 0 3,4 * * *"],
  ]);
});

test("lists and searches schedules, by name", async () => {
  const server = await newServer();
  await server.save({ name: "Report-b" }, "slow");
  await server.save({ name: "Report-a", paused: true, description: "for the auditors" });
  await server.save({ name: "sync" });
  const listed = async (query) => namesOf(await server.ok(`GET ${SCHEDULES}?${query}`));
  const found = async (query) => namesOf((await server.ok(`GET ${SCHEDULES}/search?${query}`)).results);

  expect(await listed("workflowName=")).toEqual(["Report-a", "Report-b", "sync"]);
  expect(await listed("workflowName=slow")).toEqual(["Report-b"]);
  expect(await listed("workflowName=slo")).toEqual([]);
  expect(await found("scheduleName=PORT&freeText=*&sort=")).toEqual(["Report-a", "Report-b"]);
  expect(await found("workflowName=quick&paused=false")).toEqual(["sync"]);
  expect(await found("paused=true")).toEqual(["Report-a"]);
  expect(await found("freeText=auditors")).toEqual(["Report-a"]);
  expect(await server.ok(`GET ${SCHEDULES}/search?start=1&size=1`)).toMatchObject({
    totalHits: 3,
    results: [{ name: "Report-b" }],
  });
});

test("searches history with each of Conductor's clauses", async () => {
  const server = await newServer();
  await server.save({ name: "a" });
  await server.save({ name: "b", cronExpression: "0 30 * * * *" }, "absent");
  await server.passTo("02:00");
  const search = (fields) => server.ok(`GET /scheduler/search/executions?${new URLSearchParams(fields)}`);
  const found = async (query, sort = "") =>
    (await search({ query, sort, freeText: "*" })).results.map((one) => clockText(one.scheduledTime)).join(" ");

  expect(await found("")).toBe("02:00 01:30 01:00 00:30");
  expect(await found("scheduleName IN (a, c)")).toBe("02:00 01:00");
  expect(await found("b")).toBe("01:30 00:30");
  expect(await found(`state IN (FAILED) AND scheduledTime>${at("00:30")}`)).toBe("01:30");
  expect(await found(`a AND scheduledTime<${at("02:00")}`)).toBe("01:00");
  expect(await found("workflowName=UIC")).toBe("02:00 01:00");
  expect(await found(`executionId=${(await server.records("b"))[0].executionId}`)).toBe("00:30");
  expect(await found("", "scheduleName:ASC,executionTime:ASC")).toBe("01:00 02:00 00:30 01:30");
  expect(await found("", "scheduleName")).toBe("01:30 00:30 02:00 01:00");
  expect(await found("", "startTime:DESC")).toBe("02:00 01:30 01:00 00:30");
  expect(await search({ start: 3, size: 2 })).toMatchObject({ totalHits: 4, results: [{ scheduleName: "b" }] });
  expect(await server.refusal(400, "GET /scheduler/search/executions?query=scheduledTime>soon")).toContain("number");
});

test.for(["PUT", "GET"])("pauses and resumes with %s", async (method) => {
  const server = await newServer();
  await server.save();
  expect(await server.call(`${method} ${SCHEDULES}/job/pause?reason=维护`)).toMatchObject({ status: 200, text: "" });
  expect(await server.schedule()).toMatchObject({ paused: true, pausedReason: "维护" });
  await server.ok(`${method} ${SCHEDULES}/job/pause?reason=longer`);
  expect((await server.schedule()).pausedReason).toBe("longer");

  expect(await server.call(`${method} ${SCHEDULES}/job/resume`)).toMatchObject({ status: 200, text: "" });
  const { paused, pausedReason } = await server.schedule();
  expect([paused, pausedReason]).toEqual([false, undefined]);
  expect(await server.refusal(404, `${method} ${SCHEDULES}/job/resume`)).toContain("is not paused");
});

test("a page of another site cannot pause a schedule with GET", async () => {
  const server = await newServer();
  await server.save();
  const headers = { "sec-fetch-site": "cross-site", origin: "http://elsewhere.test" };
  for (const path of [`${SCHEDULES}/job/pause`, "/scheduler/admin/pause"]) {
    expect((await server.call(`GET ${path}`, undefined, headers)).status).toBe(403);
  }
  await server.passTo("01:00");
  expect(await server.history()).toEqual(["01:00 STARTED"]);
});

test("an unknown schedule is 404, except to delete; a wrong verb is 405", async () => {
  const server = await newServer();
  for (const route of [`GET ${SCHEDULES}/x`, `PUT ${SCHEDULES}/x/pause`, `PUT ${SCHEDULES}/x/resume`]) {
    expect((await server.call(route)).body).toMatchObject({
      status: 404,
      message: "Schedule 'x' not found",
      instance: expect.any(String),
      retryable: false,
    });
  }
  expect(await server.call(`DELETE ${SCHEDULES}/x`)).toMatchObject({ status: 200, text: "" });
  expect(await server.refusal(405, `POST ${SCHEDULES}/x/pause`)).toContain("takes GET or PUT");
});

test("pauses and resumes in bulk, past names that fail", async () => {
  const server = await newServer();
  for (const name of ["a", "b"]) await server.save({ name });
  expect(await server.ok("PUT /scheduler/bulk/pause", ["x", "a"])).toEqual({
    bulkSuccessfulResults: ["a"],
    bulkErrorResults: { x: "Schedule 'x' not found" },
  });
  expect((await server.schedule("a")).paused).toBe(true);
  expect(await server.ok("PUT /scheduler/bulk/resume", ["b", "a"])).toEqual({
    bulkSuccessfulResults: ["a"],
    bulkErrorResults: { b: "Schedule 'b' is not paused" },
  });
  for (const names of [[], Array(1001).fill("a")]) {
    const { body } = await server.call("PUT /scheduler/bulk/pause", names);
    expect(body).toMatchObject({ status: 400, validationErrors: [{ message: "must be a list of 1 to 1000 items" }] });
  }
  expect((await server.schedule("a")).paused).toBe(false);
});

test("nextFewSchedules gives five times, inside a window", async () => {
  const server = await newServer();
  const next = async (more = "") =>
    (await server.ok(`GET /scheduler/nextFewSchedules?cronExpression=0+0+*+?+*+*&${more}`)).map(clockText).join(" ");
  expect(await next()).toBe("01:00 02:00 03:00 04:00 05:00");
  expect(await next(`scheduleStartTime=${at("07:00")}&scheduleEndTime=${at("08:00")}`)).toBe("07:00 08:00");
  expect(await next("scheduleStartTime=0&scheduleEndTime=0&limit=1")).toBe("01:00");
  expect([await next("limit=0"), await next("limit=-1")]).toEqual(["", ""]);
  expect(await server.refusal(400, "GET /scheduler/nextFewSchedules?cronExpression=often")).toContain("cron");
  expect(await server.refusal(400, "GET /scheduler/nextFewSchedules")).toBe("cronExpression: is required");
});

test("the global pause acts like an outage, and changes no schedule", async () => {
  const server = await newServer();
  await server.save();
  expect(await server.ok("GET /scheduler/admin/pause")).toEqual({ status: "done" });
  await server.passTo("03:30");
  expect(await server.history()).toEqual([]);
  expect(await server.schedule()).toMatchObject({ paused: false, overdue: true, nextRunTime: at("01:00") });

  expect(await server.ok("GET /scheduler/admin/resume")).toEqual({ status: "done" });
  await server.settle();
  expect(await server.history()).toEqual(["01:00 to 02:00 (2) MISSED", "03:00 STARTED"]);
  expect((await server.schedule()).overdue).toBe(false);
  expect(await server.ok("GET /scheduler/admin/requeue")).toEqual({ "recordIds.size": 0, sampleIds: [] });
});

describe("as Conductor's tutorial promises, where its server does otherwise", () => {
  test("replies show nextRunTime, and a resume refreshes it", async () => {
    const server = await newServer();
    expect((await server.save()).nextRunTime).toBe(at("01:00"));
    await server.client.schedules.pause("job");
    expect((await server.schedule()).nextRunTime).toBeUndefined();
    await server.passTo("05:10");
    await server.client.schedules.resume("job");
    expect(await server.ok(`GET ${SCHEDULES}`)).toMatchObject([{ nextRunTime: at("06:00") }]);
  });

  test("freeText and scheduledTimeAfter filter history", async () => {
    const server = await newServer();
    for (const name of ["nightly-sync", "other"]) await server.save({ name });
    await server.passTo("02:00");
    const found = async (query) =>
      (await server.ok(`GET /scheduler/search/executions?freeText=nightly-sync&${query}`)).results.map(
        ({ scheduleName, scheduledTime }) => `${scheduleName} ${clockText(scheduledTime)}`,
      );
    expect(await found("")).toEqual(["nightly-sync 02:00", "nightly-sync 01:00"]);
    expect(await found(`scheduledTimeAfter=${at("01:00")}`)).toEqual(["nightly-sync 02:00"]);
    expect(await found(`query=scheduledTimeAfter=${at("01:00")}`)).toEqual(["nightly-sync 02:00"]);
    expect(await found(`scheduledTimeBefore=${at("02:00")}`)).toEqual(["nightly-sync 01:00"]);
  });

  test("limit sets the number of preview times", async () => {
    const server = await newServer();
    expect(await server.ok("GET /scheduler/nextFewSchedules?cronExpression=@daily&limit=12")).toHaveLength(12);
  });

  test("deleting a schedule clears its history, and no other's; its runs stay", async () => {
    const server = await newServer();
    for (const name of ["job", "other"]) await server.save({ name }, "slow");
    await server.passTo("01:00");
    const [{ workflowId }] = await server.records();
    await server.client.schedules.delete("job");
    await server.passTo("02:00");
    expect(await server.history()).toEqual([]);
    expect(await server.history("other")).toEqual(["01:00 STARTED", "02:00 STARTED"]);
    expect((await server.run(workflowId)).status).toBe("RUNNING");
  });

  test("history is trimmed as it passes the threshold, if one is set", async () => {
    const server = await newServer({ slotRecordsKept: 2, slotRecordsThreshold: 4 });
    await server.save({ name: "other", cronExpression: "0 1 0 * * *" });
    await server.save();
    await server.passTo("04:00");
    expect(await server.history()).toHaveLength(4);
    await server.passTo("05:00");
    expect(await server.history()).toEqual(["04:00 STARTED", "05:00 STARTED"]);
    expect(await server.history("other")).toEqual(["00:01 STARTED"]);
  });

  test("the scheduler is on by default, with no jitter and all history", async () => {
    const server = await newServer();
    await server.save();
    await server.passTo("12:00");
    const delays = (await server.records()).map(({ executionTime, scheduledTime }) => executionTime - scheduledTime);
    expect(delays).toEqual(Array(12).fill(0));
  });

  test("the scheduler's zone is the default zone, for schedules and for previews", async () => {
    const server = await newServer({ defaultZone: "Asia/Shanghai" });
    const nine = at("01:00");
    expect(await server.save({ cronExpression: "0 0 9 * * *" })).toMatchObject({ nextRunTime: nine });
    expect(await server.ok("GET /scheduler/nextFewSchedules?cronExpression=0+0+9+*+*+*&limit=1")).toEqual([nine]);
    expect((await server.client.schedules.preview({ cronExpression: "0 9 * * *" })).next[0]).toBe(nine);

    await server.close();
    await server.open({ defaultZone: "UTC" });
    expect(await server.schedule()).toMatchObject({ zoneId: "Asia/Shanghai", nextRunTime: nine });
  });

  test("_schedulerCron is the expression, and static input is always kept", async () => {
    const server = await newServer();
    const input = { team: "data", _executionId: "mine" };
    const { warnings } = await server.save({ startWorkflowRequest: { name: "quick", input } });
    expect(warnings).toEqual([expect.stringContaining("sets '_executionId'")]);
    await server.passTo("01:00");
    expect((await server.runs())[0].input).toMatchObject({ ...input, _schedulerCron: "0 0 * * * *" });
  });

  test.for([false, true])("the window holds, with both its ends (catch-up: %s)", async (catchesUp) => {
    const server = await newServer();
    const window = { scheduleStartTime: String(at("02:00")), scheduleEndTime: String(at("03:00")) };
    await server.save({ ...window, runCatchupScheduleInstances: catchesUp });
    const between = { scheduleStartTime: at("02:00:00.100"), scheduleEndTime: at("02:30") };
    await server.save({ ...between, name: "between", runCatchupScheduleInstances: catchesUp });
    await server.passTo("06:00");
    expect(await server.history()).toEqual(["02:00 STARTED", "03:00 STARTED"]);
    expect(await server.history("between")).toEqual([]);
    const { paused, nextRunTime, overdue } = await server.schedule();
    expect([paused, nextRunTime, overdue]).toEqual([false, undefined, false]);
  });

  test("once the window has closed, an overdue slot runs only with catch-up", async () => {
    const server = await newServer();
    await server.save({ scheduleEndTime: at("02:00") });
    await server.save({ scheduleEndTime: at("02:00"), name: "all", runCatchupScheduleInstances: true });
    await server.jumpTo("06:00");
    await server.passTo("07:00");
    expect(await server.history()).toEqual(["01:00 to 02:00 (2) MISSED"]);
    expect(await server.history("all")).toEqual(["01:00 STARTED", "02:00 STARTED"]);
  });

  test("a restart works out all missed slots; without catch-up it goes to the latest", async () => {
    const server = await newServer();
    await server.save();
    await server.save({ name: "all", runCatchupScheduleInstances: true });
    await server.close();
    await server.open();
    await server.jumpTo("03:30");
    await server.passTo("04:00");
    expect(await server.history()).toEqual(["01:00 to 02:00 (2) MISSED", "03:00 STARTED", "04:00 STARTED"]);
    expect(await server.history("all")).toEqual(["01:00 STARTED", "02:00 STARTED", "03:00 STARTED", "04:00 STARTED"]);
  });

  test("an end time of 0 means none", async () => {
    const server = await newServer();
    await server.save({ scheduleStartTime: 0, scheduleEndTime: 0 });
    await server.passTo("01:00");
    expect(await server.history()).toEqual(["01:00 STARTED"]);
  });
});
