/** A storm of events with few keys, beside schedules that fire each second. */
import { setTimeout as sleep } from "node:timers/promises";
import { RedisServer } from "../test/support/redis.ts";
import { inFlight, percentile, report, timed } from "./measure.ts";
import { Caller, type Node, type Stage } from "./stage.ts";

const EVENTS = 100_000;
const KEYS = 100;
const PARTS = 5;
const SCHEDULES = 5;
const CALM_MS = 10_000;

interface Tick {
  inputData: { slot: number };
}

const eventOf = (n: number): object => ({ n, key: `order-${n % KEYS}` });

/** Takes the schedules' tasks as a worker does while `work` lasts, and reports how long after its slot each came. */
async function whileTicking(node: Node, label: string, work: () => Promise<unknown>): Promise<void> {
  // On a connection of its own, which does not queue behind the storm's to be accepted.
  const worker = new Caller(node.url, node.token, 1);
  await worker.text("GET", "/version");
  const [from, lateness] = [Date.now(), [] as number[]];
  let to = Infinity;
  const working = work().finally(() => (to = Date.now()));
  working.catch(() => {});
  while (lateness.length < SCHEDULES * (Math.floor(to / 1000) - Math.floor(from / 1000))) {
    if (Date.now() > to + CALM_MS) throw new Error("Some slots started no run");
    for (const { inputData } of await worker.json<Tick[]>("GET", "/tasks/poll/batch/tick?count=100&timeout=1000"))
      if (inputData.slot > from && inputData.slot <= to) lateness.push(Date.now() - inputData.slot);
  }
  await working.finally(() => worker.close());
  for (const share of [0.5, 0.99, 1])
    report(`Lateness of ${lateness.length} slots ${label}, p${share * 100}`, [percentile(lateness, share)], "ms");
}

/** `send` resolves once the events numbered `from` up to `to` are stored. */
async function weather(node: Node, event: string, send: (from: number, to: number) => Promise<void>): Promise<void> {
  console.log(`  ${event}`);
  const inputParameters = { slot: "${workflow.input._scheduledTime}" };
  await node.define("tick", [{ name: "tick", taskReferenceName: "tick", inputParameters }]);
  await node.define("order", [{ name: "a", taskReferenceName: "a", type: "NOOP" }]);
  const actions = [{ action: "start_workflow", start_workflow: { name: "order", correlationId: "${key}" } }];
  await node.text("POST", "/event", { name: "storm", event, active: true, dedupe: { key: "${key}" }, actions });
  await inFlight(1, SCHEDULES, (index) =>
    node.text("POST", "/scheduler/schedules", {
      name: `s${index}`,
      cronExpression: "* * * * * *",
      startWorkflowRequest: { name: "tick" },
    }),
  );
  await whileTicking(node, "before", () => sleep(CALM_MS));
  report("Memory before", [node.usage().megabytes], "MB");

  await whileTicking(node, "in the storm", async () => {
    const ms = await timed(async () => {
      for (let sent = 0; sent < EVENTS; sent += EVENTS / PARTS) {
        await send(sent, sent + EVENTS / PARTS);
        report(`Memory after ${sent + EVENTS / PARTS} events`, [node.usage().megabytes], "MB");
      }
    });
    report("Stored", [(EVENTS * 1000) / ms], "events/s");
  });

  const search = "/workflow/search?size=5000&query=workflowType=order";
  const { results } = await node.json<{ results: { correlationId: string }[] }>("GET", search);
  const keys = new Set(results.map(({ correlationId }) => correlationId)).size;
  if (results.length !== KEYS || keys !== KEYS) throw new Error(`${results.length} runs started, for ${keys} keys`);
  report("Started", [results.length], "runs");
  await node.close();
}

async function byHook(stage: Stage): Promise<void> {
  const node = await stage.serve();
  await weather(node, "webhook:storm", (from, to) =>
    inFlight(256, to - from, (index) => node.text("POST", "/hooks/storm", eventOf(from + index))),
  );
}

async function byRedis(stage: Stage, redis: RedisServer): Promise<void> {
  const node = await stage.serve(["--redis-url", redis.settings.redisUrl]);
  await weather(node, "redis:storm", async (from, to) => {
    // In small lots, or this process would be too busy to see the schedules.
    await inFlight(2, (to - from) / 500, (lot) => {
      const bodies = Array.from({ length: 500 }, (_, index) => JSON.stringify(eventOf(from + lot * 500 + index)));
      return redis.send(
        "storm",
        bodies.map((body) => ({ body })),
      );
    });
    const last = await redis.withClient((client) => client.xrevrange("storm", "+", "-", "COUNT", 1));
    for (let newest: string | undefined; newest !== last[0]?.[0]; await sleep(50))
      newest = (await node.json<{ results: { messageId: string }[] }>("GET", "/event-log?size=1")).results[0]
        ?.messageId;
  });
}

export async function storm(stage: Stage): Promise<void> {
  await byHook(stage);
  const redis = await RedisServer.start();
  await byRedis(stage, redis).finally(() => redis.stop());
}
