import { describe, expect, it } from "vitest";
import { eventually } from "../support/api.ts";
import { dialects } from "../support/databases.ts";
import { useServer } from "../support/server.ts";
import { BareWorker, runJob, startWorker } from "./fleet.ts";

describe.each(dialects())("on %s", (dialect) => {
  const server = useServer({}, dialect);
  const works = (run: any) => run.tasks.filter(({ taskType }) => taskType !== "FAN_OUT");

  it("gives polling workers their shards, and redoes only those that failed", async () => {
    await server.ok("PUT /jobs/regions", { handler: "region", mode: "SHARD", shards: ["北京", "${x}", { n: 3 }] });
    const id = await runJob(server, "regions", { day: 1 });
    const [first, second, third] = [
      await server.take("region"),
      await server.take("region"),
      await server.take("region"),
    ];
    expect([first, second, third].map(({ inputData }) => inputData)).toEqual(
      ["北京", "${x}", { n: 3 }].map((parameter, index) => ({ day: 1, _shard: { index, total: 3, parameter } })),
    );
    await server.report(second, "FAILED", {}, { reasonForIncompletion: "disk full" });
    await server.report(first, "COMPLETED", { n: 0 });
    expect((await server.run(id)).status).toBe("RUNNING");
    await server.report(third, "COMPLETED", { n: 2 });
    expect((await server.ended(id)).reasonForIncompletion).toContain("1 of 3 tasks failed; tasks_1: disk full");

    await server.ok(`POST /workflow/${id}/retry`);
    expect((await server.work("region", "COMPLETED", { n: 1 })).inputData._shard.index).toBe(1);
    const run = await server.ended(id);
    expect(run).toMatchObject({ status: "COMPLETED", output: { results: [{ n: 0 }, { n: 1 }, { n: 2 }] } });
    expect(works(run)).toHaveLength(4);
  });

  it("spreads a thousand shards over the fleet, and gathers their logs", async () => {
    await server.ok("PUT /jobs/wide", { handler: "wide", mode: "SHARD", shards: 1000 });
    const wide = ({ shard, log }) => (log(`第 ${shard.index} 片`), { index: shard.index });
    for (const name of ["a", "b"]) await startWorker(server, { wide }, { name, concurrency: 50 });
    const id = await runJob(server, "wide");
    const { output } = await server.ended(id);
    expect(output.results).toEqual(Array.from({ length: 1000 }, (_, index) => ({ index })));
    const head = await server.ok(`GET /workflow/${id}/logs?size=400`);
    const lines = [...head.lines, ...(await server.ok(`GET /workflow/${id}/logs?after=${head.cursor}`)).lines];
    expect(lines.map(({ log }) => String(log)).sort()).toEqual(
      output.results.map(({ index }) => `第 ${index} 片`).sort(),
    );
    expect(new Set(lines.map(({ workerId }) => workerId))).toEqual(new Set(["a", "b"]));
  });

  it("broadcasts once to each live worker with the labels, and fails with none", async () => {
    await server.ok("PUT /jobs/all", { handler: "all", mode: "BROADCAST", labels: { zone: "east" }, retryCount: 1 });
    const id = await runJob(server, "all");
    expect((await server.ended(id)).reasonForIncompletion).toContain("No worker is online for 'all'");
    for (const [name, zone] of Object.entries({ a: "east", b: "west", c: "east" })) {
      const all = ({ shard, attempt }) => (attempt > 1 ? { name, ...shard } : Promise.reject(new Error("again")));
      await startWorker(server, { all }, { name, labels: { zone } });
    }
    await server.ok(`POST /workflow/${id}/retry`);
    expect((await server.ended(id)).output.results).toMatchObject([
      { name: "a", index: 0, total: 2 },
      { name: "c", index: 1, total: 2 },
    ]);
  });

  it("skips the part of a broadcast whose worker leaves before it begins", async () => {
    await server.ok("PUT /jobs/each", { handler: "each", mode: "BROADCAST" });
    await startWorker(server, { each: () => ({}) }, { name: "a" });
    const full = await BareWorker.connect(server, { handlers: ["each"], holding: [{ taskId: "x", fence: 1 }] });
    const id = await runJob(server, "each");
    full.send({ type: "bye" });
    const run = await server.ended(id);
    expect([run.status, ...works(run).map(({ status }) => status)]).toEqual(["COMPLETED", "COMPLETED", "SKIPPED"]);
  });

  it("keeps labelled work for a worker that has the labels, and lets other work past it", async () => {
    await server.ok("PUT /jobs/gpu", { handler: "train", labels: { gpu: "是" } });
    await server.ok("PUT /jobs/cpu", { handler: "train" });
    await startWorker(server, { train: () => ({ on: "cpu" }) });
    const waiting = await runJob(server, "gpu");
    expect((await server.ended(await runJob(server, "cpu"))).output).toEqual({ on: "cpu" });
    expect((await server.ok(`GET /workflow/${waiting}/explain`)).tasks[0].sentence).toContain('{"gpu":"是"}');
    await startWorker(server, { train: () => ({ on: "gpu" }) }, { labels: { gpu: "是", other: "x" } });
    expect((await server.ended(waiting)).output).toEqual({ on: "gpu" });
    expect((await server.ended(await runJob(server, "gpu"))).output).toEqual({ on: "gpu" });
  });

  it.each([1, 3])("maps to any depth with no child twice, and reduces in %i tasks", async (reducers) => {
    await server.ok("PUT /jobs/sum", { handler: "split", mode: "MAP", reduce: "add", reducers, retryCount: 1 });
    const stages: string[] = [];
    await startWorker(server, {
      async split({ input: { from, to }, map, attempt }) {
        if (to - from === 1) return { sum: from };
        const middle = (from + to) >> 1;
        await map.add([{ from, to: middle }]);
        if (attempt === 1) throw new Error("midway");
        await map.add([{ from: middle, to }]);
        return { sum: 1000 };
      },
      add({ map }) {
        stages.push(map.stage);
        return { sum: map.results.reduce((all, { sum }) => all + sum, 0) };
      },
    });
    expect((await server.ended(await runJob(server, "sum", { from: 0, to: 11 }))).output).toEqual({ sum: 55 });
    expect(stages).toEqual(reducers === 1 ? ["REDUCE"] : ["REDUCE", "REDUCE", "REDUCE", "MERGE"]);
  });

  it("under REPAIR starts no second run, and sends the failed shards again", async () => {
    const schedule = { cronExpression: "0 0 0 1 1 *", overlapPolicy: "REPAIR" };
    await server.ok("PUT /jobs/mend", { handler: "mend", mode: "SHARD", shards: 2, schedule });
    const id = await runJob(server, "mend");
    const slow = await server.take("mend");
    await server.work("mend", "FAILED");
    expect(await server.ok("POST /jobs/mend/run")).toMatchObject({ outcome: "SKIPPED" });
    expect((await server.work("mend")).inputData._shard.index).toBe(1);
    await server.report(slow);
    await eventually(async () => expect((await server.run(id)).status).toBe("COMPLETED"));
  });
});
