import { describe, expect, it } from "vitest";
import { LOGIN_ON, logIn, member } from "../support/access.ts";
import { eventually } from "../support/api.ts";
import { useServer } from "../support/server.ts";
import { noop, task } from "../support/tasks.ts";
import { runJob, startWorker } from "./fleet.ts";

const server = useServer();
const YEARLY = { cronExpression: "0 0 0 1 1 *" };
const slotsOf = async (name: string) =>
  (await server.ok(`GET /scheduler/search/executions?query=scheduleName=${name}`)).results;
const runsOf = async (name: string, status: string) =>
  (await server.ok(`GET /workflow/search?query=workflowType=${name} AND status=${status}`)).totalHits;

describe("a job", () => {
  it("needs only a handler, and what is read can be saved again", async () => {
    const job = await server.ok("PUT /jobs/清理", { handler: "clean" });
    expect(job).toMatchObject({ name: "清理", group: "default", mode: "SINGLE", retryCount: 0, paused: false });
    expect(job.warnings).toEqual(["No worker is online for 'clean'."]);
    expect(await server.ok("PUT /jobs/清理", job)).toEqual(job);
    expect((await server.ok("GET /jobs")).results).toContainEqual(job);
    await server.ok("DELETE /jobs/清理");
    expect((await server.call("GET /jobs/清理")).status).toBe(404);
    expect((await server.call("POST /workflow/清理", {})).status).toBe(404);
  });

  it.each([
    [{}, "handler", "is required"],
    [{ handler: "a", command: "b" }, "command", "together with handler"],
    [{ handler: "a", shard: 3 }, "", "did you mean 'shards'"],
    [{ handler: "a", shards: 3 }, "shards", "only with mode SHARD"],
    [{ handler: "a", mode: "SHARD" }, "shards", "is required"],
    [{ handler: "downbeat:command" }, "handler", "must not begin"],
    [{ handler: "a", cwd: "/" }, "cwd", "only with command"],
    [{ http: { uri: "http://127.0.0.1:1" }, labels: { a: "b" } }, "labels", "does not apply"],
    [{ handler: "a", schedule: { cronExpression: "61 * * * *" } }, "schedule.cronExpression", "61"],
  ])("is refused as %j, and nothing is saved", async (body, path, message) => {
    const reply = await server.call("PUT /jobs/wrong", body);
    expect(reply.body.validationErrors).toMatchObject([{ path, message: expect.stringContaining(message) }]);
    expect((await server.call("GET /jobs/wrong")).status).toBe(404);
  });

  it("shares its name with no workflow, scene or other schedule", async () => {
    await server.ok("PUT /jobs/taken", { handler: "a", schedule: YEARLY });
    await server.ok("POST /metadata/workflow", { name: "flow", tasks: [noop("a")] });
    const start = { startWorkflowRequest: { name: "flow" }, ...YEARLY };
    await server.ok("POST /scheduler/schedules", { name: "yearly", ...start });
    for (const [route, body] of [
      ["PUT /metadata/workflow", [{ name: "taken", version: 2, tasks: [noop("a")] }]],
      ["PUT /retry-scenes/taken", { handler: "a" }],
      ["PUT /jobs/flow", { handler: "a" }],
      ["PUT /jobs/yearly", { handler: "a", schedule: YEARLY }],
      ["POST /scheduler/schedules", { name: "taken", ...start }],
      ["DELETE /scheduler/schedules/taken"],
    ] as const)
      expect((await server.call(route, body)).status, route).toBe(409);

    await server.ok("PUT /jobs/taken", { handler: "a" });
    expect((await server.call("GET /scheduler/schedules/taken")).status).toBe(404);
  });

  it("gives a polling worker its input, with one-off keys over it and no expression read", async () => {
    await server.ok("PUT /jobs/single", { handler: "single", input: { a: 1, b: "${workflow.secrets.X}" } });
    const id = await runJob(server, "single", { a: 2 });
    const { inputData } = await server.work("single", "COMPLETED", { removed: 3 });
    expect(inputData).toEqual({ a: 2, b: "${workflow.secrets.X}" });
    expect(await server.ended(id)).toMatchObject({ kind: "JOB", status: "COMPLETED", output: { removed: 3 } });
  });

  it.each([undefined, { ...YEARLY, overlapPolicy: "SKIP" }])(
    "runs once for a key, with the schedule %j",
    async (schedule) => {
      const name = `keyed${schedule ? 1 : 2}`;
      await server.ok(`PUT /jobs/${name}`, { handler: name, schedule });
      const replies = await Promise.all(
        [1, 2, 3].map(() => server.ok(`POST /jobs/${name}/run`, { idempotencyKey: "k" })),
      );
      expect(replies.map(({ workflowId }) => workflowId)).toEqual(Array(3).fill(expect.any(String)));
      expect(await runsOf(name, "RUNNING")).toBe(1);
    },
  );

  it("uses a retry for a timeout", async () => {
    await server.ok("PUT /jobs/slow", { handler: "slow", timeoutSeconds: 1, retryCount: 1 });
    await startWorker(server, {
      slow: ({ attempt, signal }) => (attempt > 1 ? { attempt } : new Promise((done) => (signal.onabort = done))),
    });
    const { tasks } = await server.ended(await runJob(server, "slow"));
    expect(tasks.map(({ status }) => status)).toEqual(["TIMED_OUT", "COMPLETED"]);
  });

  it("makes an HTTP call itself", async () => {
    await server.ok("POST /metadata/workflow", { name: "called", tasks: [noop("a")] });
    const http = { uri: `${server.url}/api/workflow/called`, method: "post" };
    await server.ok("PUT /jobs/call", { http, input: { 订单: 7 } });
    const { output } = await server.ended(await runJob(server, "call"));
    expect((await server.run(output.response.body)).input).toEqual({ 订单: 7 });
  });

  it("is a step of a workflow, and can be started later", async () => {
    await server.ok("PUT /jobs/double", { handler: "double", input: { n: 1 } });
    await startWorker(server, { double: ({ input }) => ({ n: input.n * 2 }) });
    const steps = [
      task("JOB", "first", { n: 5 }, { name: "double" }),
      task("JOB", "second", { n: "${first.output.n}" }, { name: "double" }),
    ];
    expect((await server.ended(await server.start(steps))).output.n).toBe(20);
    const missing = await server.ended(await server.start([task("JOB", "nobody")]));
    expect(missing.reasonForIncompletion).toContain("Job 'nobody' not found");

    await server.ok("PUT /delayed/later", { after: "0s", job: "double", input: { n: 4 } });
    await eventually(async () => {
      const { workflowId } = await server.ok("GET /delayed/later");
      expect((await server.run(workflowId)).output).toEqual({ n: 8 });
    });
  });

  it("keeps a bounded backlog with no worker, says why, and drops it when paused", async () => {
    await server.ok("PUT /jobs/lonely", { handler: "lonely", schedule: { every: "1s" } });
    const skipped = await eventually(async () => {
      const [newest] = await slotsOf("lonely");
      expect(newest.count).toBeGreaterThan(1);
      return newest;
    });
    expect(skipped).toMatchObject({ outcome: "SKIPPED", reason: expect.stringContaining("No worker is online") });
    expect(await runsOf("lonely", "RUNNING")).toBe(10);
    const { workflowId } = (await slotsOf("lonely")).at(-1);
    expect((await server.ok(`GET /workflow/${workflowId}/explain`)).tasks[0].cause).toBe("NO_WORKER");

    const begun = await server.take("lonely");
    expect(await server.ok("POST /jobs/lonely/pause")).toMatchObject({ paused: true });
    expect((await server.call("GET /tasks/poll/lonely")).status).toBe(204);
    expect((await server.run(begun.workflowInstanceId)).status).toBe("RUNNING");
    expect((await server.ok("PUT /jobs/lonely", { handler: "lonely", schedule: { every: "1s" } })).paused).toBe(true);

    await server.ok("POST /jobs/lonely/resume");
    await eventually(async () => expect(await runsOf("lonely", "RUNNING")).toBeGreaterThan(1));
    await server.ok("DELETE /jobs/lonely");
    expect(await runsOf("lonely", "RUNNING")).toBe(1);
  });
});

describe("with log-in on", () => {
  const guarded = useServer(LOGIN_ON);

  it("lets a worker declare only what a handler of its own group serves", async () => {
    const admin = await logIn(guarded);
    const worker = await member(admin, "billing", "WORKER");
    await admin.ok("PUT /jobs/theirs", { handler: "a" });
    await admin.ok("PUT /jobs/shell", { group: "billing", command: "true" });
    await admin.ok("PUT /jobs/mine", { group: "billing", handler: "old", sharedWith: ["default"] });
    const declare = async (job: object) => (await worker.call("POST /workers/declarations", { jobs: [job] })).status;

    expect(await declare({ name: "mine", handler: "new", group: "default", schedule: YEARLY })).toBe(200);
    expect(await admin.ok("GET /jobs/mine")).toMatchObject({
      handler: "new",
      group: "billing",
      sharedWith: ["default"],
    });
    expect(await declare({ name: "evil", command: "true" })).toBe(400);
    expect(await declare({ name: "evil", http: { uri: guarded.url } })).toBe(400);
    expect(await declare({ name: "evil", handler: "xxl-job:glue" })).toBe(400);
    expect(await declare({ name: "evil", handler: "a", mode: "MAP", reduce: "xxl-job:glue" })).toBe(400);
    expect(await declare({ name: "shell", handler: "a" })).toBe(409);
    expect(await declare({ name: "theirs", handler: "b" })).toBe(409);

    // Conductor's workers cannot name a group.
    await runJob(admin, "mine");
    expect((await admin.take("new")).workflowType).toBe("mine");
  });

  it.each([
    ["jobs", "run"],
    ["retry-scenes", "items"],
  ])("keeps %s from another group's task definition of their handler's name", async (kind, verb) => {
    const admin = await logIn(guarded);
    const [owner, other] = [await member(admin, `${kind}-owner`), await member(admin, `${kind}-other`)];
    await other.ok("POST /metadata/taskdefs", [{ name: kind, sharedWith: ["*"], retryCount: 5 }]);
    await owner.ok(`PUT /${kind}/own-${kind}`, { handler: kind, retryCount: 0 });
    const { workflowId } = await owner.ok(`POST /${kind}/own-${kind}/${verb}`, {});
    expect((await other.call(`GET /tasks/poll/${kind}`)).status).toBe(204);
    await owner.work(kind, "FAILED");
    expect((await owner.run(workflowId)).status).toBe("FAILED");
  });
});
