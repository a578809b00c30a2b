import { describe, expect } from "vitest";
import { workflow } from "../../src/sdk/index.ts";
import { eventually } from "../support/api.ts";
import { useServer } from "../support/server.ts";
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
