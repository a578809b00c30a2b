/** Each occasion is raised, and its recovery told. */
import { expect, test } from "vitest";
import { BareWorker } from "../jobs/fleet.ts";
import { eventually } from "../support/api.ts";
import { connectWorker } from "../support/connected.ts";
import { freePort } from "../support/ports.ts";
import { useServers } from "../support/server.ts";
import { limited, noop, simple, wait } from "../support/tasks.ts";
import { ending, fail, listen, succeed, useClock } from "./alerting.ts";

const newServer = useServers();
const [MINUTE, HOUR] = [60_000, 3_600_000];
const brief = ({ occasion, name, recovered }) => `${occasion} ${name}${recovered ? " recovered" : ""}`;

test("a failed run is told, then the first success after it, and no other", async () => {
  const server = await newServer();
  const ops = await listen(server, { on: ["RUN_FAILED"], names: ["report*"] });
  await succeed(server, "report");
  await fail(server, "other");
  await server.ok(`DELETE /workflow/${await server.start([wait("w")], { name: "report" })}`);
  const workflowId = await fail(server, "report");
  await ops.heard({ workflowId, reason: "It broke", kind: "WORKFLOW", group: "default" });
  await succeed(server, "report");
  await ops.heard({ recovered: true });
  await succeed(server, "report");
  await fail(server, "report-2");
  await ops.heard({ name: "report-2" });
  expect(ops.alerts().map(brief)).toEqual(["RUN_FAILED report", "RUN_FAILED report recovered", "RUN_FAILED report-2"]);
  expect(ops.texts[1]).toMatch(/^\[Downbeat\] Recovered, a run has succeeded: report\n/);
});

test("a task that fails or times out, and a run that times out", async () => {
  const skip = useClock();
  const server = await newServer();
  const ops = await listen(server, { on: ["TASK_FAILED", "RUN_TIMED_OUT"] });
  await server.start([simple("pay")], { name: "a" });
  await server.report(await server.take("pay"), "FAILED", {}, { reasonForIncompletion: "Card refused" });
  await server.start([limited("slow", { pollTimeoutSeconds: 60, retryCount: 0, timeoutPolicy: "RETRY" })], {
    name: "b",
  });
  await server.start([wait("w")], { name: "c", timeoutSeconds: 60, timeoutPolicy: "TIME_OUT_WF" });
  skip(MINUTE);
  await ops.heard({ occasion: "TASK_FAILED", name: "a", task: "pay", reason: "Card refused" });
  await ops.heard({ occasion: "TASK_TIMED_OUT", name: "b", task: "slow" });
  await ops.heard({ occasion: "RUN_TIMED_OUT", name: "c" });
  expect(ops.alerts().map(brief)).not.toContain("RUN_FAILED a");
});

test("an ALERT_ONLY timeout alerts once, and the work goes on", async () => {
  const skip = useClock();
  const server = await newServer();
  const ops = await listen(server, { on: ["TASK_TIMED_OUT", "RUN_TIMED_OUT"] });
  const limits = { timeoutSeconds: 60, timeoutPolicy: "ALERT_ONLY" };
  const id = await server.start(
    [limited("slow", { ...limits, pollTimeoutSeconds: 30, responseTimeoutSeconds: 60 })],
    limits,
  );
  skip(MINUTE);
  await ops.heard({
    occasion: "TASK_TIMED_OUT",
    reason: expect.stringMatching(/pollTimeoutSeconds \(30\).*ALERT_ONLY/),
  });
  await ops.heard({ occasion: "RUN_TIMED_OUT", workflowId: id });
  await server.work("slow");
  expect((await server.ended(id)).status).toBe("COMPLETED");
  await ops.heard({ recovered: true });
  expect(ops.alerts().filter(({ recovered, count }) => !recovered && !count)).toHaveLength(2);
});

test("a run that takes too long", async () => {
  const skip = useClock();
  const server = await newServer();
  const ops = await listen(server, { on: ["RUN_TOO_LONG"], after: "30m" });
  const workflowId = await server.start([simple("load")], { name: "slow" });
  skip(20 * MINUTE);
  await server.start([wait("w")], { name: "young" });
  skip(11 * MINUTE);
  await ops.heard({ workflowId });
  await server.work("load");
  await ops.heard({ workflowId, recovered: true });
  expect(ops.alerts().map(brief)).toEqual(["RUN_TOO_LONG slow", "RUN_TOO_LONG slow recovered"]);
});

test("no success by 07:00: yesterday's success and today's failure do not count", async () => {
  const skip = useClock();
  const shanghai = (Date.now() + 8 * HOUR) % (24 * HOUR);
  skip(47 * HOUR - shanghai);
  const server = await newServer();
  const deadline = { at: "07:00", zoneId: "Asia/Shanghai" };
  const ops = await listen(server, { on: ["NO_SUCCESS"], names: ["report", "punctual", "never"], deadline });
  await succeed(server, "report");
  skip(7 * HOUR);
  await Promise.all([fail(server, "report"), succeed(server, "punctual")]);
  skip(HOUR + MINUTE);
  const { since } = await ops.heard({ name: "report" });
  expect(new Date(since).toISOString()).toMatch(/T23:00:00.000Z/);
  await succeed(server, "report");
  await ops.heard({ recovered: true });
  expect(ops.alerts().map(brief)).toEqual(["NO_SUCCESS report", "NO_SUCCESS never", "NO_SUCCESS report recovered"]);
});

const schedule = (name, tasks, more = {}) => ({
  name,
  every: "1m",
  startWorkflowRequest: { name: `${name}-flow`, workflowDef: { name: `${name}-flow`, tasks } },
  ...more,
});

test("slots that an outage missed, or an overlap skipped, but not those of a pause", async () => {
  const skip = useClock();
  const server = await newServer();
  const ops = await listen(server, { on: ["SLOT_MISSED", "SLOT_SKIPPED"] });
  const busy = schedule("busy", [wait("w")], { overlapPolicy: "SKIP" });
  await server.ok("POST /apply", {
    schedules: [busy, schedule("quick", [noop("a")]), schedule("held", [noop("a")], { paused: true })],
  });
  await server.ok("POST /scheduler/schedules/busy/run");
  await server.close();
  skip(10 * MINUTE);
  await server.open();
  await server.client.schedules.resume("held");
  expect((await ops.heard({ occasion: "SLOT_MISSED", name: "quick" })).count).toBeGreaterThanOrEqual(9);
  await ops.heard({ occasion: "SLOT_SKIPPED", name: "busy", reason: expect.stringContaining("was still going") });
  skip(MINUTE);
  await ops.heard({ name: "quick", recovered: true });
  expect(ops.alerts().map(({ name }) => name)).not.toContain("held");
});

test("a schedule whose next time stays in the past shows as overdue, and raises an alert", async () => {
  const skip = useClock();
  const server = await newServer({ schedulerDelayMs: HOUR });
  const ops = await listen(server, { on: ["SCHEDULE_OVERDUE"], names: ["stuck-flow"] });
  await server.ok("POST /scheduler/schedules", schedule("stuck", [noop("a")]));
  skip(2 * MINUTE);
  await ops.heard({ name: "stuck", link: `${server.url}/schedules/stuck` });
  expect((await server.client.schedules.get("stuck")).overdue).toBe(true);
  skip(HOUR);
  await ops.heard({ name: "stuck", recovered: true });
});

test("no worker for a job, and a queue over its threshold", async () => {
  const skip = useClock();
  const server = await newServer();
  const ops = await listen(server, { on: ["NO_WORKER", "QUEUE_BACKLOG"], threshold: 2, names: ["sweep", "short"] });
  await server.client.jobs.save("sweep", { handler: "sweeper" });
  for (let n = 0; n < 3; n++) await server.client.jobs.run("sweep");
  for (let n = 0; n < 2; n++) await server.start([simple("short")]);
  skip(MINUTE);
  await ops.heard({ occasion: "NO_WORKER", name: "sweeper", kind: "JOB" });
  await ops.heard({ occasion: "QUEUE_BACKLOG", name: "sweeper", threshold: 2 });
  await connectWorker(server, {}, { sweeper: () => ({}) });
  await ops.heard({ occasion: "NO_WORKER", name: "sweeper", recovered: true });
  await ops.heard({ occasion: "QUEUE_BACKLOG", name: "sweeper", recovered: true });
  expect(ops.alerts().map(brief)).not.toContain("QUEUE_BACKLOG short");
});

test("a worker that is lost mid-run, and not one that leaves", async () => {
  const server = await newServer();
  const all = await listen(server, { on: ["WORKER_LOST"] });
  const owner = await listen(server, { on: ["WORKER_LOST"], names: ["sweep"] }, { name: "owner" });
  await (await connectWorker(server, { name: "polite" }, { other: () => ({}) })).stop();
  await server.client.jobs.save("sweep", { handler: "sweeper" });
  const { socket } = await BareWorker.connect(server, { name: "host-1", handlers: ["sweeper"] });
  const { workflowId } = await server.client.jobs.run("sweep");
  await eventually(async () => expect((await server.run(workflowId)).tasks[0].status).toBe("IN_PROGRESS"));
  socket.terminate();
  await all.heard({ name: "host-1", reason: expect.stringContaining("was lost") });
  await owner.heard({ name: "sweep", workflowId });
  await connectWorker(server, { name: "host-1" }, { sweeper: () => ({}) });
  await all.heard({ recovered: true });
  expect(all.alerts().map(brief)).toEqual(["WORKER_LOST host-1", "WORKER_LOST host-1 recovered"]);
});

test("a retry backlog, and a dead letter", async () => {
  const server = await newServer();
  const ops = await listen(server, { on: ["RETRY_BACKLOG", "DEAD_LETTER"], threshold: 1 });
  await server.client.retryScenes.save("pay", { handler: "pay", retryCount: 0, backoff: ["1s"] });
  for (const key of ["a", "b"]) await server.client.retryScenes.items.add("pay", { key });
  await ops.heard({ occasion: "RETRY_BACKLOG", name: "pay" });
  const { workflowInstanceId: workflowId } = await server.work("pay", "FAILED");
  await ops.heard({ occasion: "DEAD_LETTER", workflowId, kind: "RETRY" });
  await ops.heard({ occasion: "RETRY_BACKLOG", recovered: true });
});

test("an event source that is down", async () => {
  const server = await newServer({ redisUrl: `redis://127.0.0.1:${await freePort()}` });
  const ops = await listen(server, { on: ["SOURCE_DOWN"] });
  const start = { name: "x", workflowDef: { name: "x", tasks: ending("COMPLETED") } };
  const handler = {
    name: "orders",
    event: "redis:orders",
    active: true,
    actions: [{ action: "start_workflow", start_workflow: start }],
  };
  await server.ok("POST /event", handler);
  await ops.heard({ name: "redis:orders", reason: expect.stringContaining("ECONNREFUSED") });
  await server.ok("DELETE /event/orders");
  await ops.heard({ name: "redis:orders", recovered: true });
});
