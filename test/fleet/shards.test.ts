import { describe, expect } from "vitest";
import { workflow } from "../../src/sdk/index.ts";
import { eventually } from "../support/api.ts";
import { useServer } from "../support/server.ts";
import { fork, join, limited, simple } from "../support/tasks.ts";
import { test } from "./fleet.ts";

const upTo = (count) => Array.from({ length: count }, (_, index) => index);

describe.concurrent("shards", () => {
  const server = useServer();

  test("one of ten workers dies just before a run, and every index is still processed", async ({ fleet }) => {
    const [dead, ...live] = await Promise.all(upTo(10).map(() => fleet.worker(server, { isEager: true })));
    // Frozen, it keeps its socket, so the server cannot know in time.
    dead!.child.kill("SIGSTOP");
    const id = await fleet.run(server, { mode: "SHARD", shards: 10 });
    await eventually(async () =>
      expect((await server.run(id)).tasks.map((task) => task.workerId)).toContain(dead!.name),
    );
    await dead!.kill();
    const { output } = await server.ended(id);
    expect(output.results.map(({ shard }) => shard)).toEqual(
      upTo(10).map((index) => ({ index, total: 10, parameter: null })),
    );
    expect(live.flatMap((worker) => worker.all("begun"))).toHaveLength(10);
  });

  async function fiveShardsAndADependent(fleet) {
    const after = `${fleet.name}-after`;
    await server.client.jobs.save(fleet.name, { handler: fleet.name, mode: "SHARD", shards: 5 });
    await server.client.jobs.save(after, { handler: after });
    const [one, other, dependent] = await Promise.all([
      fleet.worker(server, { concurrency: 3 }),
      fleet.worker(server, { concurrency: 2 }),
      fleet.worker(server, { handlers: [after], isEager: true }),
    ]);
    const { tasks } = workflow("both", (flow) => void flow.job(after, { results: flow.job(fleet.name).results }));
    const id = await server.start(tasks);
    await Promise.all([one.nth("begun", 2), other.nth("begun", 1)]);
    const finish = (worker, index, order?) => {
      const task = worker.all("begun")[index];
      return worker.tell(task, order ?? { output: { index: task.shard.index } });
    };
    await Promise.all([finish(one, 0), finish(one, 1), finish(other, 0)]);
    return { id, dependent, finishLast: (order?) => Promise.all([finish(one, 2), finish(other, 1, order)]) };
  }

  test("a dependent job runs once, after all five shards, when the last two end together", async ({ fleet }) => {
    const { id, dependent, finishLast } = await fiveShardsAndADependent(fleet);
    await finishLast();
    expect((await server.ended(id)).status).toBe("COMPLETED");
    await dependent.nth("begun");
    expect(dependent.all("begun")).toMatchObject([{ input: { results: upTo(5).map((index) => ({ index })) } }]);
  });

  test("it does not run if a shard fails for good", async ({ fleet }) => {
    const { id, dependent, finishLast } = await fiveShardsAndADependent(fleet);
    await finishLast({ fail: "Disk on fire" });
    const run = await server.ended(id);
    expect(run).toMatchObject({ status: "FAILED", reasonForIncompletion: expect.stringContaining("Disk on fire") });
    expect([run.tasks.length, dependent.all("begun").length]).toEqual([1, 0]);
  });

  test.for([
    [{ output: {} }, { outcome: "STARTED" }],
    [{ fail: "Disk on fire" }, { outcome: "QUEUED", reason: expect.stringMatching(/ failed$/) }],
  ] as const)(
    "a job whose schedule depends on theirs waits for the last, which gives %j",
    async ([last, record], { fleet }) => {
      const after = `${fleet.name}-after`;
      const [worker, dependent] = await Promise.all([
        fleet.worker(server),
        fleet.worker(server, { handlers: [after], isEager: true }),
      ]);
      // A backfill runs one slot of each, so the test waits for no clock.
      const schedule = { cronExpression: "0 0 0 29 2 *", zoneId: "UTC" };
      const slot = { from: Date.UTC(2024, 1, 29), to: Date.UTC(2024, 1, 29), followDependencies: true };
      await server.client.jobs.save(fleet.name, { handler: fleet.name, mode: "SHARD", shards: 5, schedule });
      const dependsOn = [{ schedule: fleet.name }];
      await server.client.jobs.save(after, { handler: after, schedule: { ...schedule, dependsOn } });
      await server.ok(`POST /scheduler/schedules/${fleet.name}/backfills`, slot);

      await worker.nth("begun", 4);
      const [one, other, ...first] = worker.all("begun");
      await Promise.all(first.map((task) => worker.tell(task, { output: {} })));
      expect((await server.client.jobs.runs(after)).totalHits).toBe(0);
      await Promise.all([worker.tell(one, { output: {} }), worker.tell(other, last)]);
      await eventually(async () => {
        const { results } = await server.ok(`GET /scheduler/search/executions?query=scheduleName=${after}`);
        expect(results).toMatchObject([record]);
        expect(dependent.all("begun")).toHaveLength(Number(record.outcome === "STARTED"));
      });
    },
  );

  test("a JOIN with an empty joinOn waits for every branch", async ({ fleet }) => {
    const worker = await fleet.worker(server);
    const step = (ref) => simple(ref, { ref }, { name: fleet.name });
    const id = await server.start([fork("both", [step("a")], [step("b")]), join("joined"), step("after")]);
    await worker.tell(await worker.nth("begun"), { output: {} });
    await eventually(async () => {
      const { tasks } = await server.run(id);
      const own = tasks.filter(({ taskType }) => taskType === fleet.name).map(({ status }) => status);
      expect(own.sort()).toEqual(["COMPLETED", "IN_PROGRESS"]);
    });
    await worker.tell(await worker.nth("begun", 1), { output: {} });
    expect((await worker.nth("begun", 2)).input).toEqual({ ref: "after" });
  });

  test("the one place of a limited task is freed when its holder is killed", async ({ fleet }) => {
    const doomed = await fleet.worker(server);
    const tasks = [limited(fleet.name, { concurrentExecLimit: 1 })];
    const ids = await Promise.all(upTo(20).map(() => server.start(tasks)));
    await doomed.nth("begun");
    await doomed.kill();
    await fleet.worker(server, { isEager: true });
    const runs = await Promise.all(ids.map((id) => server.ended(id)));
    const attempts = runs
      .flatMap((run) => run.tasks)
      .sort((a, b) => a.startTime - b.startTime || a.endTime - b.endTime);
    expect(attempts.map(({ status }) => status)).toEqual(["FAILED", ...Array(20).fill("COMPLETED")]);
    expect(attempts.slice(1).filter(({ startTime }, index) => startTime < attempts[index].endTime)).toEqual([]);
  });

  test("a job that forbids overlap starts on no other worker while it runs", async ({ fleet }) => {
    const workers = await Promise.all([fleet.worker(server), fleet.worker(server)]);
    const begun = () => workers.map((worker) => worker.all("begun").length);
    const schedule = { cronExpression: "* * * * * *", overlapPolicy: "SKIP" } as const;
    await server.client.jobs.save(fleet.name, { handler: fleet.name, routing: "ROUND_ROBIN", schedule });
    await eventually(async () => {
      const { results } = await server.ok(`GET /scheduler/search/executions?freeText=${fleet.name}`);
      expect(results.filter(({ outcome }) => outcome === "SKIPPED").length).toBeGreaterThan(1);
    });
    expect(begun().sort((a, b) => a - b)).toEqual([0, 1]);
    const busy = workers[begun().indexOf(1)]!;
    await busy.tell(await busy.nth("begun"), { output: {} });
    await eventually(() => expect(begun()).toEqual([1, 1]));
  });
});
