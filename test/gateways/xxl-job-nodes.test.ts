/** Executors keep no connection, so their runs must outlive the node that sent them. */
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { runJob } from "../jobs/fleet.ts";
import { eventually } from "../support/api.ts";
import { lacksPostgres } from "../support/databases.ts";
import { useServers } from "../support/server.ts";
import { StandIn, hasLog } from "./xxl-job-executor.ts";

const JOB = { handler: "report", onWorkerLost: "FAIL" };

describe("one server", () => {
  const start = useServers();

  it("goes on after a restart with the run that it sent, and then sends the one that waited", async () => {
    const server = await start({ xxlJob: true });
    await server.ok("PUT /jobs/report", JOB);
    const executor = await StandIn.attach(server, "default");
    const ids = [await runJob(server, "report"), await runJob(server, "report")];
    await hasLog(server, ids[0], ["HEADING", "started"]);
    await server.close();
    const run = await executor.run();
    executor.write(run, "meanwhile\n");
    await server.open({ port: Number(new URL(server.url).port) });

    await hasLog(server, ids[0], ["HEADING", "started", "meanwhile"]);
    expect(executor.calls("run")).toHaveLength(1);
    await executor.finish(run);
    await executor.finish(await executor.run(2));
    for (const id of ids) expect(await server.ended(id)).toMatchObject({ status: "COMPLETED", tasks: [{}] });
  });

  it("moves the run of an executor that has been silent for 90 seconds", async () => {
    const server = await start({ xxlJob: true });
    await server.ok("PUT /jobs/report", { handler: "report" });
    const silent = await StandIn.attach(server, "default");
    const id = await runJob(server, "report");
    const stale = await silent.run();

    const now = Date.now;
    const later = vi.spyOn(Date, "now").mockImplementation(() => now() + 91_000);
    onTestFinished(() => later.mockRestore());
    const other = await StandIn.attach(server, "default");
    const run = await other.run();
    await silent.finish(stale, 200, "stale");
    await other.finish(run, 200, "fresh");
    expect(await server.ended(id)).toMatchObject({
      output: { result: "fresh" },
      tasks: [{ reasonForIncompletion: expect.stringContaining("was lost") }, { workerId: other.url }],
    });
  });
});

describe.skipIf(lacksPostgres())("two nodes", () => {
  const start = useServers("PostgreSQL");

  it("take results and stops for each other's executors, and take over those of one that is gone", async () => {
    const first = await start({ xxlJob: true, secretKey: "k".repeat(32) });
    const second = await start(first.options);
    await first.ok("PUT /groups/default", { executorToken: "old" });
    await first.ok("PUT /jobs/report", JOB);
    const executor = await StandIn.attach(first, "default", { token: "old" });
    executor.admin = `${second.url}/xxl-job-admin`;
    await executor.register();

    const done = await runJob(second, "report");
    const run = await executor.run();
    executor.write(run, "last\n");
    await executor.finish(run);
    expect((await second.run(done)).status).toBe("COMPLETED");
    await hasLog(second, done, ["HEADING", "started", "last"]);
    expect(executor.calls("kill")).toEqual([]);

    const stopped = await runJob(second, "report");
    await executor.run(2);
    await second.ok(`DELETE /workflow/${stopped}`);
    await eventually(() => expect(executor.running.size).toBe(0));

    const inherited = await runJob(second, "report");
    const last = await executor.run(3);
    await hasLog(second, inherited, ["HEADING", "started"]);
    await first.close();
    executor.write(last, "later\n");
    await hasLog(second, inherited, ["HEADING", "started", "later"]);
    await executor.finish(last);
    expect(await second.run(inherited)).toMatchObject({ status: "COMPLETED", tasks: [{}] });
    expect(executor.calls("run")).toHaveLength(3);
    expect(new Set(executor.received.map(({ headers }) => headers["xxl-job-access-token"]))).toEqual(new Set(["old"]));
  });
});
