import { describe, expect, test } from "vitest";
import { eventually } from "../../support/api.ts";
import { lacksPostgres, useDatabases } from "../../support/databases.ts";
import { freePort } from "../../support/ports.ts";
import { useServers } from "../../support/server.ts";
import { ACCEPTED, StandIn, attach, begin, logOf } from "./stand-in.ts";

const newServer = useServers();
const start = async (options = {}) => newServer({ snailJob: await freePort(), ...options });
const of = (name) => (job) => job.executorInfo === name;
const accepted = (server, id) => eventually(async () => expect((await logOf(server, id)).join()).toContain("Accepted"));

test("a dispatch without a reply is not sent again, unless its attempt is on record as lost", async () => {
  const server = await start();
  const executor = await attach(server);
  executor.answer = () => new Promise(() => {});
  const ids = {
    reports: await begin(server, "reports"),
    logs: await begin(server, "logs"),
    once: await begin(server, "once", { onWorkerLost: "FAIL" }),
    again: await begin(server, "again"),
  };
  const jobs: any = {};
  for (const name of Object.keys(ids)) jobs[name] = await executor.next(undefined, of(name));
  await executor.close();
  executor.answer = () => ACCEPTED;
  await (await executor.listen()).ok("/beat");

  await executor.finish(jobs.reports);
  await executor.log(jobs.logs, { message: "working" });
  await Promise.all([executor.stopOf(jobs.once), executor.stopOf(jobs.again)]);
  await executor.finish(await executor.next(undefined, of("again")));
  await executor.finish(jobs.logs);

  const lost = { reasonForIncompletion: expect.stringMatching(/^It may have run. .* did not answer its dispatch/) };
  expect(await Promise.all(Object.values(ids).map((id) => server.ended(id)))).toMatchObject([
    { tasks: [{ status: "COMPLETED" }] },
    { tasks: [{ status: "COMPLETED" }] },
    { status: "FAILED", tasks: [lost] },
    { tasks: [lost, { status: "COMPLETED" }] },
  ]);
  expect(executor.calls.filter(({ uri }) => uri === "/job/dispatch/v1")).toEqual([]);
});

test("a task waits at no cost while its executor's port is closed", async () => {
  const server = await start();
  const executor = Object.assign(new StandIn(server), { port: await freePort() });
  const id = await begin(server, "greet", { onWorkerLost: "FAIL" });
  await executor.ok("/beat");
  const refusals = async () => (await server.ok("GET /workers/refusals")).results;
  await eventually(async () => expect(await refusals()).toMatchObject([{ cause: "UNREACHABLE" }]));
  await executor.listen();
  await executor.finish(await executor.next());
  expect((await server.ended(id)).tasks).toMatchObject([{ status: "COMPLETED" }]);
  expect(await refusals()).toEqual([]);
});

test("an executor that was started again loses its tasks, and one whose port has closed leaves", async () => {
  const server = await start();
  const executor = await attach(server);
  const id = await begin(server, "greet");
  await executor.next();
  await accepted(server, id);
  executor.headers["host-id"] = "a new process";
  await executor.ok("/beat");
  await executor.finish(await executor.next());
  expect((await server.ended(id)).tasks).toMatchObject([
    { reasonForIncompletion: expect.stringContaining("was lost") },
    { status: "COMPLETED" },
  ]);
  await executor.close();
  await eventually(async () => expect((await server.ok("GET /workers")).results).toEqual([]));
});

test("a restart of the server keeps an executor's tasks and its handlers", async () => {
  const server = await start();
  await server.ok("PUT /groups/default", { executorToken: "SJ_stock" });
  const executor = await attach(server);
  await executor.ok("/register/job/executors", [{ executorInfo: "greet" }, { executorInfo: "unused" }]);
  const [kept, stopped] = [await begin(server, "greet", {}, { params: "kept" }), await begin(server, "greet")];
  const jobs = [await executor.next(undefined, ({ argsStr }) => argsStr.includes("kept")), await executor.next()];
  await Promise.all([accepted(server, kept), accepted(server, stopped)]);
  await server.close();
  await server.open();
  await executor.ok("/beat");

  await server.ok(`DELETE /workflow/${stopped}`);
  await executor.stopOf(jobs[1]);
  await executor.finish(jobs[0], "in time");
  expect((await server.ended(kept)).tasks).toMatchObject([{ outputData: { result: "in time" }, pollCount: 1 }]);
  expect((await server.ok("GET /workers")).results).toMatchObject([{ queues: ["greet", "unused"] }]);
});

describe.skipIf(lacksPostgres())("on PostgreSQL", () => {
  const newDatabase = useDatabases("PostgreSQL");

  test("any node takes an executor's calls, and goes on when the other is gone", async () => {
    const db = await newDatabase();
    const [one, other] = [await start({ db }), await start({ db })];
    const executor = await attach(one);
    const first = await begin(other, "greet");
    const job = await executor.next();
    executor.server = other;
    await executor.ok("/beat");
    await executor.log(job, { message: "elsewhere" });
    await executor.finish(job);
    await executor.stopOf(job);
    expect([(await one.ended(first)).status, await logOf(one, first)]).toEqual([
      "COMPLETED",
      expect.arrayContaining(["elsewhere"]),
    ]);

    await one.close();
    const second = await begin(other, "greet");
    await eventually(async () => {
      await executor.ok("/beat");
      expect(executor.calls).toHaveLength(1);
    });
    await executor.finish(await executor.next());
    expect((await other.ended(second)).tasks).toMatchObject([{ status: "COMPLETED" }]);
  });

  test("a result that comes while the database is away is kept, as it will not come again", async () => {
    const server = await start({ db: await newDatabase(), logLevel: "silent" });
    const executor = await attach(server);
    const id = await begin(server, "greet");
    const job = await executor.next();
    await accepted(server, id);
    const database = await newDatabase.server();
    await database.crash();
    // The executor gives up waiting.
    await expect(executor.finish(job, "kept")).rejects.toThrow("DEADLINE_EXCEEDED");
    await database.resume();
    await eventually(async () => expect((await server.run(id)).output).toEqual({ result: "kept" }));
  });
});
