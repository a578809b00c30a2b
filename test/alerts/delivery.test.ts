import { describe, expect, test } from "vitest";
import { eventually } from "../support/api.ts";
import { sharedDialects, useDatabases } from "../support/databases.ts";
import { spawnServer, useServers } from "../support/server.ts";
import { simple } from "../support/tasks.ts";
import { deliveries, fail, listen, succeed, useClock } from "./alerting.ts";

const newServer = useServers();
const newFile = useDatabases("SQLite");
const ON_FAILURE = { on: ["RUN_FAILED"] };
const countOf = (all) =>
  all.flatMap(({ alerts, others }) => [others, ...alerts.map(({ count = 1 }) => count)]).reduce((a, b) => a + b, 0);

test("a thousand failures in a minute become a few digests, within the bot's rate", async () => {
  const skip = useClock();
  const server = await newServer();
  const bot = await listen(server, ON_FAILURE, { channel: "DINGTALK" });
  const began = Date.now();
  for (let second = 1; second <= 50; second++) {
    await Promise.all(Array.from({ length: 20 }, (_, n) => fail(server, `job-${n % 3}`)));
    skip(Math.max(0, began + second * 1000 - Date.now()));
  }
  await eventually(async () => {
    skip(5000);
    expect(countOf(await deliveries(server, "status=SENT"))).toBe(1000);
  });
  expect(bot.refusals).toEqual([]);
  // Five while the pause grows, and then one in 30 s.
  expect(bot.texts.length).toBeLessThanOrEqual(5 + (Date.now() - began) / 30_000);
  expect(bot.texts.join()).toMatch(/Run failed: job-1 ×\d+/);
});

test("a channel that never answers times out, delays no other, shows its fault, and later gets a summary", async () => {
  const server = await newServer();
  const mute = await listen(server, ON_FAILURE, { name: "mute" });
  const sound = await listen(server, ON_FAILURE, { name: "sound" });
  mute.next.push("hang", { status: 502, reply: "starting" });
  await fail(server, "first");
  await eventually(() => expect(mute.received).toHaveLength(1));
  for (let n = 0; n < 10; n++) await fail(server, "more");
  await sound.heard({ name: "more" });
  expect(await deliveries(server, "recipient=mute")).toMatchObject([{ status: "SENDING", attempts: 1 }]);

  await eventually(async () =>
    expect(await server.ok("GET /alerts/recipients/mute")).toMatchObject({
      problem: "No answer came within 10 s",
      waiting: 11,
    }),
  );
  await mute.heard({ name: "more", count: 10 });
  expect(mute.texts).toHaveLength(2);
  await eventually(async () => expect(await server.ok("GET /alerts/recipients/mute")).not.toHaveProperty("problem"));
});

test("an alert survives a crash in the middle of its sending, and keeps its id", async () => {
  const args = ["--db", await newFile(), "--port", "0"];
  const first = await spawnServer(args);
  const ops = await listen(first, ON_FAILURE);
  ops.next.push("hang");
  await fail(first, "report");
  await eventually(() => expect(ops.received).toHaveLength(1));
  await first.process.kill();
  const second = await spawnServer(args);
  await ops.heard({ name: "report" });
  const [{ id }] = await deliveries(second);
  expect(ops.received.map(({ headers }) => headers["idempotency-key"])).toEqual([id, id]);
});

describe.each(sharedDialects())("two nodes on %s", (dialect) => {
  const newNode = useServers(dialect);

  test("send each alert once", async () => {
    const a = await newNode({ secretKey: "k".repeat(32) });
    const b = await newNode(a.options);
    const ops = await listen(a, { on: ["RUN_FAILED", "QUEUE_BACKLOG"], threshold: 0 });
    await Promise.all(Array.from({ length: 40 }, (_, n) => fail(n % 2 ? a : b, "report")));
    await b.start([simple("waits")]);
    await ops.heard({ occasion: "QUEUE_BACKLOG" });
    await a.work("waits");
    await ops.heard({ recovered: true });
    expect(countOf(ops.accepted)).toBe(42);
    await eventually(async () => expect(countOf(await deliveries(b, "status=SENT"))).toBe(42));
    expect((await b.ok("GET /workflow/search")).totalHits).toBe(41);
    expect(
      (await b.client.totals({ count: 2 })).periods.reduce((sum, { kinds }) => sum + kinds.WORKFLOW.failed, 0),
    ).toBe(40);
  });
});

test("a silence holds alerts back, records them, and lets a lasting cause through when it ends", async () => {
  const server = await newServer();
  const ops = await listen(server, { on: ["RUN_FAILED", "QUEUE_BACKLOG"], threshold: 0 });
  await server.client.alerts.silences.save("deploy", { for: "1h", names: ["shop*"], reason: "Moving hosts" });
  await Promise.all([fail(server, "shop"), fail(server, "shop")]);
  await succeed(server, "shop");
  await server.start([simple("shop-mail")]);
  await fail(server, "bank");
  await ops.heard({ name: "bank" });
  await eventually(async () =>
    expect(await deliveries(server, "status=SILENCED")).toMatchObject([
      { silence: "deploy", alerts: [{ name: "shop", count: 2 }, { name: "shop-mail" }] },
    ]),
  );
  await server.client.alerts.silences.delete("deploy");
  await ops.heard({ name: "shop-mail" });
  expect(ops.alerts().map(({ name }) => name)).toEqual(["bank", "shop-mail"]);
});
