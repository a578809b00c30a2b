import { describe, expect } from "vitest";
import { eventually } from "../support/api.ts";
import { useServer } from "../support/server.ts";
import { fork, join, task as step } from "../support/tasks.ts";
import { listed, logsOf, statusesOf, test } from "./fleet.ts";

describe.concurrent("stopping", () => {
  const server = useServer();
  const draining = (worker) => eventually(async () => expect((await listed(server, worker)).status).toBe("DRAINING"));

  test("on SIGTERM a worker takes nothing new, finishes, delivers, and only then exits", async ({ fleet }) => {
    const worker = await fleet.worker(server);
    const first = await fleet.run(server);
    const task = await worker.nth("begun");
    const exited = worker.kill("SIGTERM");
    await draining(worker);
    const second = await fleet.run(server);
    await worker.tell(task, { log: "bye", output: { done: true } });
    expect(await exited).toBe(0);
    expect(await server.run(first)).toMatchObject({ status: "COMPLETED", output: { done: true } });
    expect(await logsOf(server, first)).toEqual(["bye"]);
    expect(statusesOf(await server.run(second))).toEqual(["SCHEDULED"]);
    expect(worker.all("begun")).toHaveLength(1);
    expect(await listed(server, worker)).toBeUndefined();
  });

  test("past the grace period it hands tasks back at no cost, even those that ignore their signal", async ({
    fleet,
  }) => {
    const worker = await fleet.worker(server, { graceMs: 100 });
    const id = await fleet.run(server, { mode: "SHARD", shards: 2 });
    await worker.tell(await worker.nth("begun", 1), { isDeaf: true });
    expect(await worker.kill("SIGTERM")).toBe(0);
    expect(worker.all("aborted")).toHaveLength(2);
    const next = await fleet.worker(server, { isEager: true });
    expect(statusesOf(await server.ended(id))).toEqual(["COMPLETED", "COMPLETED", "COMPLETED"]);
    expect(next.all("begun").map(({ attempt }) => attempt)).toEqual([1, 1]);
  });

  test("work that must not repeat fails when it is cut short", async ({ fleet }) => {
    const worker = await fleet.worker(server, { graceMs: 0 });
    const id = await fleet.run(server, { onWorkerLost: "FAIL" });
    await worker.nth("begun");
    await worker.kill("SIGTERM");
    expect((await server.ended(id)).reasonForIncompletion).toMatch("onWorkerLost");
  });

  test("a stopped run stays stopped after a late result and after its worker's loss", async ({ fleet }) => {
    const worker = await fleet.worker(server);
    const id = await fleet.run(server, { mode: "SHARD", shards: 2, retryCount: 3 });
    const tasks = [await worker.nth("begun"), await worker.nth("begun", 1)];
    for (const task of tasks) await worker.tell(task, { isDeaf: true });
    await server.client.runs.terminate(id);
    expect((await worker.nth("aborted", 1)).reason).toBe("The task was cancelled");
    await worker.tell(tasks[0], { log: "late", output: { late: true } });
    await eventually(async () => expect(await logsOf(server, id)).toContain("late"));
    await worker.kill();
    await eventually(async () => expect(await listed(server, worker)).toBeUndefined());
    const run = await server.run(id);
    expect([run.status, ...statusesOf(run)]).toEqual(["TERMINATED", "CANCELED", "CANCELED", "CANCELED"]);
  });

  test("a run that is terminated while it adds children leaves none running, and starts none", async ({ fleet }) => {
    const worker = await fleet.worker(server, { concurrency: 20 });
    const id = await fleet.run(server, { mode: "MAP" });
    await worker.tell(await worker.nth("begun"), { children: Array.from({ length: 5000 }, (_, n) => ({ n })) });
    await worker.nth("begun", 1);
    await server.client.runs.terminate(id);
    // Queues are served in order, so anything left of the first run would come before this.
    const next = (await server.client.jobs.run(fleet.name)).workflowId;
    await eventually(() => expect(worker.all("begun").at(-1).workflowId).toBe(next));
    await eventually(() => expect(worker.all("aborted")).toHaveLength(worker.all("begun").length - 1));
    expect(worker.all("begun").length).toBeLessThanOrEqual(21);
    expect(new Set(statusesOf(await server.run(id)))).toEqual(new Set(["CANCELED"]));
  });

  test("a workflow that is terminated while it starts 500 jobs leaves none running", async ({ fleet }) => {
    const { jobs, runs } = server.client;
    const worker = await fleet.worker(server);
    await jobs.save(fleet.name, { handler: fleet.name });
    const branches = Array.from({ length: 500 }, (_, n) => [step("JOB", `job${n}`, {}, { name: fleet.name })]);
    const id = await server.start([fork("all", ...branches), join("joined")]);
    await worker.nth("begun");
    await runs.terminate(id);
    await eventually(async () => {
      const { results } = await jobs.runs(fleet.name, { size: 500 });
      expect(new Set(results.map(({ status }) => status))).toEqual(new Set(["TERMINATED"]));
    });
    const next = (await jobs.run(fleet.name)).workflowId;
    await eventually(() => expect(worker.all("begun").at(-1).workflowId).toBe(next));
    await eventually(() => expect(worker.all("aborted")).toHaveLength(worker.all("begun").length - 1));
  });

  test.for(["pause", "delete"] as const)(
    "after a %s no run of a job's backlog is dispatched",
    async (verb, { fleet }) => {
      const { jobs } = server.client;
      await jobs.save(fleet.name, {
        handler: fleet.name,
        schedule: { cronExpression: "* * * * * *", overlapPolicy: "ALLOW" },
      });
      await eventually(async () => expect((await jobs.runs(fleet.name)).totalHits).toBeGreaterThan(2));
      await jobs[verb](fleet.name);
      const worker = await fleet.worker(server, { isEager: true, concurrency: 1 });
      const id = await server.start([{ name: fleet.name, taskReferenceName: "after" }]);
      await server.ended(id);
      expect(worker.all("begun").map(({ workflowId }) => workflowId)).toEqual([id]);
    },
  );

  test("a timeout aborts the handler and uses a retry", async ({ fleet }) => {
    const worker = await fleet.worker(server);
    const id = await fleet.run(server, { timeoutSeconds: 1, retryCount: 1 });
    expect(statusesOf(await server.ended(id))).toEqual(["TIMED_OUT", "TIMED_OUT"]);
    await worker.nth("aborted", 1);
  });
});
