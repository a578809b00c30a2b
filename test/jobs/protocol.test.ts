/** The server's side of the worker protocol, against a bare socket. */
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import { LOGIN_ON, logIn, member } from "../support/access.ts";
import { eventually } from "../support/api.ts";
import { sharedDialects } from "../support/databases.ts";
import { useServer, useServers } from "../support/server.ts";
import { BareWorker, runJob } from "./fleet.ts";

const server = useServer();
const fenced = ({ taskId, fence }: any) => ({ taskId, fence });

it("sends no more than a worker has room for, and starves none of its handlers", async () => {
  for (const name of ["many", "few"])
    await server.ok(`PUT /jobs/${name}`, { handler: name, mode: "SHARD", shards: 20 });
  await Promise.all([runJob(server, "many"), runJob(server, "few")]);
  const worker = await BareWorker.connect(server, { handlers: ["many", "few"], concurrency: 2 });
  for (let done = 0; done < 4; done++) await worker.finish((await worker.tasks(done + 2))[done]);
  expect(new Set((await worker.tasks(6)).map(({ handler }) => handler))).toEqual(new Set(["many", "few"]));
});

it("on a reconnect puts back what never arrived, refuses its old fence, and stores no line twice", async () => {
  await server.ok("PUT /jobs/pair", { handler: "pair", mode: "SHARD", shards: 2, onWorkerLost: "FAIL" });
  const before = await BareWorker.connect(server, { handlers: ["pair"], concurrency: 2 });
  const id = await runJob(server, "pair");
  const [kept, dropped] = await before.tasks(2);
  const logs = (...texts: string[]) => [{ ...fenced(kept), offset: 0, lines: texts.map((log) => ({ log })) }];
  await before.report({ logs: logs("one"), progress: [{ ...fenced(kept), percent: 50 }] });

  const after = await BareWorker.connect(server, { ...before.hello, holding: [fenced(kept)] });
  const [again] = await after.tasks(1);
  expect(again).toMatchObject({ taskId: dropped.taskId, fence: dropped.fence + 1, attempt: 1 });
  await after.report({ logs: logs("one", "two\0") });
  await after.finish(dropped, "FAILED");
  for (const task of [kept, again]) await after.finish(task);
  const run = await server.run(id);
  expect([run.status, run.tasks[1].progress]).toEqual(["COMPLETED", { percent: 50 }]);
  expect((await server.ok(`GET /workflow/${id}/logs`)).lines.map(({ log }) => log)).toEqual(["one", "two\0"]);
});

it("takes a result from no other session", async () => {
  await server.ok("PUT /jobs/own", { handler: "own" });
  const worker = await BareWorker.connect(server, { handlers: ["own"] });
  const id = await runJob(server, "own");
  await (await BareWorker.connect(server, {})).finish((await worker.tasks(1))[0]);
  expect((await server.run(id)).status).toBe("RUNNING");
});

it.each([
  [{ protocol: 2 }, "protocol: must be 1"],
  [{ concurrency: 0 }, "concurrency"],
  [{ group: "nowhere" }, "there is no group 'nowhere'"],
  [{ type: "ping", sent: 1 }, "must be hello"],
])("refuses the greeting %j", async (hello, message) => {
  const { messages } = await BareWorker.connect(server, hello);
  expect(messages).toEqual([
    { type: "refusal", code: "INVALID", retryable: false, message: expect.stringContaining(message) },
  ]);
});

it("reads the body of a request that offers another upgrade, as Java's HTTP client does", async () => {
  const headers = { connection: "Upgrade, HTTP2-Settings", upgrade: "h2c", "http2-settings": "" };
  const call = request(`${server.url}/api/jobs/h2c`, { method: "PUT", headers }).end('{"handler":"java"}');
  const [reply] = await once(call, "response");
  expect(await json(reply)).toMatchObject({ handler: "java" });
});

describe("with log-in on", () => {
  const guarded = useServer(LOGIN_ON);

  it("admits only a group's own workers, and none after its token is revoked", async () => {
    const admin = await logIn(guarded);
    const [refusal] = await once(new BareWorker(guarded, {}).socket, "error");
    expect(refusal.message).toContain("401");
    const { token } = await admin.ok("PUT /tokens/short", {});
    const worker = await BareWorker.connect(admin.as(token), { handlers: ["secret"] });
    const other = await member(admin, "other", "WORKER");
    expect((await BareWorker.connect(other, { group: "default" })).messages[0].code).toBe("FORBIDDEN");
    expect((await BareWorker.connect(other, worker.hello)).messages[0].code).toBe("ALREADY_EXISTS");

    await admin.ok("DELETE /tokens/short");
    await admin.ok("PUT /jobs/secret", { handler: "secret" });
    await runJob(admin, "secret");
    expect((await admin.take("secret")).retryCount).toBe(0);
    expect(worker.messages.map(({ type }) => type)).toEqual(["welcome", "refusal"]);
  });
});

describe.each(sharedDialects())("two nodes on %s", (dialect) => {
  const start = useServers(dialect);

  it("reach each other's workers to broadcast, cancel and drain", async () => {
    const one = await start();
    const two = await start({ db: one.options.db });
    const worker = await BareWorker.connect(two, { handlers: ["far"] });
    const pings = setInterval(() => worker.send({ type: "ping", sent: 0 }), 1000);
    worker.socket.on("close", () => clearInterval(pings));
    await one.ok("PUT /jobs/far", { handler: "far", mode: "BROADCAST" });
    const id = await runJob(one, "far");
    const [task] = await worker.tasks(1);
    await one.ok(`POST /workers/${worker.hello.id}/drain`);
    await one.ok(`DELETE /workflow/${id}`);
    expect(await worker.tasks(1, "cancel")).toEqual([fenced(task)]);
    await worker.finish(task);
    expect((await one.run(id)).status).toBe("TERMINATED");
    expect((await two.ok("GET /workers")).results).toMatchObject([{ status: "DRAINING", running: 0 }]);
  });

  it("move the tasks of a worker that is gone together with its node", async () => {
    const one = await start();
    const two = await start({ db: one.options.db });
    const worker = await BareWorker.connect(two, { handlers: ["orphan"] });
    await one.ok("PUT /jobs/orphan", { handler: "orphan" });
    await runJob(one, "orphan");
    await worker.tasks(1);
    await two.close();
    expect((await one.take("orphan")).reasonForIncompletion).toContain("Worker bare was lost");
    await eventually(async () =>
      expect((await one.ok("GET /workers")).results).toMatchObject([{ workerId: "tester" }]),
    );
  });
});
