import { expect, test } from "vitest";
import { eventually } from "../../support/api.ts";
import { freePort } from "../../support/ports.ts";
import { useServers } from "../../support/server.ts";
import { attach, logOf } from "./stand-in.ts";

const newServer = useServers();
const start = async (options = {}) => newServer({ snailJob: await freePort(), ...options });

const CALL = { executorName: "shop.Notices", argsStr: "KLUv/SA=", serializerName: "fory" };
const report = (sceneName, idempotentId) => ({ sceneName, idempotentId, ...CALL });
const end = (executor, { retryId, retryTaskId }, taskStatus, more = {}, kind = "dispatch") =>
  executor.ok(`/report/retry/${kind}/result`, { retryId, retryTaskId, taskStatus, ...more });
const keysOf = async (server, scene) =>
  (await server.ok(`GET /retry-scenes/${scene}/items`)).results.map(({ key }) => key).sort();

test("one batch for several scenes creates each item once, in its own scene, whatever else it holds", async () => {
  const server = await start();
  const [executor, other] = [await attach(server), await attach(server)];
  const batch = [report("pay", "a"), report("mail", "a"), report("pay", "a"), report("pay", ""), report("pay", "b")];
  const replies = await Promise.all([executor, other].map((one) => one.send("/batch/report", batch)));
  for (const reply of replies)
    expect(reply).toEqual({ isOk: false, data: false, message: expect.stringContaining("[3].idempotentId: must not") });
  expect([await keysOf(server, "pay"), await keysOf(server, "mail")]).toEqual([["a", "b"], ["a"]]);
  const { backoff, ...scene } = await server.ok("GET /retry-scenes/pay");
  expect([scene, backoff.slice(0, 3)]).toMatchObject([{ handler: "pay", retryCount: 20 }, ["10s", "15s", "30s"]]);
  expect((await server.ok("GET /audit")).results).toContainEqual(
    expect.objectContaining({ actor: "executor:default", target: "pay" }),
  );
});

test("a scene whose name another group has gets a prefix, and keeps its own name towards the executor", async () => {
  const server = await start();
  await server.ok("PUT /groups/shop");
  await server.ok("PUT /retry-scenes/pay", { handler: "pay" });
  const executor = await attach(server, { "group-name": "shop", "system-version": undefined });
  for (const key of ["a", "b"]) await executor.ok("/batch/report", [report("pay", key)]);
  expect([await keysOf(server, "pay"), await keysOf(server, "shop-pay")]).toEqual([[], ["a", "b"]]);
  const call = await executor.next("/retry/dispatch/v1");
  expect(call).toMatchObject({ sceneName: "pay", groupName: "shop" });
  expect(call).not.toHaveProperty("serializerName");
});

test("an item is retried into the dead letters, and its replay ends with a callback", async () => {
  const server = await start();
  const policy = { backoff: ["1ms"], retryCount: 1, onComplete: { handler: "pay:complete" } };
  await server.ok("PUT /retry-scenes/pay", { handler: "pay", ...policy });
  const executor = await attach(server);
  await executor.ok("/batch/report", [report("pay", "a")]);
  for (const retryCount of [0, 1]) {
    const call = await executor.next("/retry/dispatch/v1");
    expect(call).toMatchObject({ ...CALL, sceneName: "pay", retryCount });
    await executor.log(call, { message: `call ${retryCount}` });
    await end(executor, call, 4, { exceptionMsg: "银行超时" });
  }
  const exhausted = await executor.next("/retry/callback/v1");
  expect(exhausted).toMatchObject({ ...CALL, sceneName: "pay", retryStatus: 2 });
  await end(executor, exhausted, 3, {}, "callback");
  const [{ id, lastError }] = (await server.ok("GET /dead-letters")).results;
  expect([lastError, await logOf(server, id)]).toEqual(["银行超时", expect.arrayContaining(["call 0", "call 1"])]);

  await server.ok(`POST /dead-letters/${id}/replay`, {});
  await end(executor, await executor.next("/retry/dispatch/v1"), 3, { result: '{"paid":true}' });
  expect((await server.ended(id)).output).toEqual({ result: { paid: true } });
  expect((await executor.next("/retry/callback/v1")).retryStatus).toBe(1);
});

test("an attempt that says stop suspends its item, and one that is finished by hand is stopped", async () => {
  const server = await start();
  await server.ok("PUT /retry-scenes/pay", { handler: "pay", backoff: ["1ms"] });
  const executor = await attach(server);
  await executor.ok("/batch/report", [report("pay", "a")]);
  await end(executor, await executor.next("/retry/dispatch/v1"), 5);
  expect((await server.ok("GET /retry-scenes/pay/items/a")).status).toBe("SUSPENDED");

  await server.ok("POST /retry-scenes/pay/items/a/resume");
  const { retryTaskId } = await executor.next("/retry/dispatch/v1");
  await server.ok("POST /retry-scenes/pay/items/a/finish");
  expect(await executor.next("/retry/stop/v1")).toMatchObject({ scene: "pay", retryTaskId });
});

test("an item that is no Java call fails with what it lacks", async () => {
  const server = await start();
  await server.ok("PUT /retry-scenes/pay", { handler: "pay", retryCount: 0 });
  await attach(server);
  await server.ok("POST /retry-scenes/pay/items", { input: { order: 7 } });
  await eventually(async () =>
    expect((await server.ok("GET /dead-letters")).results[0].lastError).toContain("needs executorName and argsStr"),
  );
});

test("over Netty a report is refused, and creates nothing", async () => {
  const server = await start({ snailJobTransport: "netty" });
  const reply = await (await attach(server)).send("/batch/report", [report("pay", "a")]);
  expect(reply).toMatchObject({ isOk: false, message: expect.stringContaining("only over gRPC") });
  expect((await server.ok("GET /retry-scenes")).results).toEqual([]);
});
