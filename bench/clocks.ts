/** Schedules that are due, alone or all together, and a great many things that are not due at all. */
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "../src/sdk/index.ts";
import { inFlight, inTurn, percentile, report, timed } from "./measure.ts";
import type { Node, Stage } from "./stage.ts";
import { storeWith } from "./stored-runs.ts";
import { PAYLOAD, defineW3 } from "./w3.ts";

const SCHEDULES = 10_000;
const DELAYED = 1_000_000;
const LONE_SLOTS = 100;
const STORED = { schedules: 100_000, runs: 1_000_000 };
const BULK = 1000;
const SETTLE_MS = 15_000;
const IDLE_MS = 20_000;

/** From each slot to the commit of its run: a client cannot see a run any sooner. */
async function lateness(stage: Stage): Promise<{ seenAfter: number[]; megabytes: number }> {
  const node = await stage.serve();
  await defineW3(node);
  const slot = Math.ceil(Date.now() / 1000) * 1000 + 10_000;
  const at = new Date(slot);
  const cronExpression = `${at.getUTCSeconds()} ${at.getUTCMinutes()} ${at.getUTCHours()} * * *`;
  await inFlight(64, SCHEDULES, (index) =>
    node.text("POST", "/scheduler/schedules", {
      name: `s${index}`,
      cronExpression,
      startWorkflowRequest: { name: "w3", input: PAYLOAD },
    }),
  );
  await node.count("status=RUNNING");
  if (Date.now() > slot) throw new Error("The schedules were not saved before their slot");

  await sleep(slot - Date.now());
  const seenAfter: number[] = [];
  while (seenAfter.length < SCHEDULES) {
    await sleep(20);
    const queued = await node.json<number>("GET", "/tasks/queue/size?taskType=step");
    while (seenAfter.length < queued) seenAfter.push(Date.now() - slot);
  }
  const { megabytes } = node.usage();
  await node.close();
  return { seenAfter, megabytes };
}

export async function schedules(stage: Stage): Promise<void> {
  const [rounds = []] = await inTurn(() => lateness(stage));
  for (const share of [0.5, 0.99]) {
    report(
      `Lateness of ${SCHEDULES} schedules due together, p${share * 100}`,
      rounds.map(({ seenAfter }) => percentile(seenAfter, share)),
      "ms",
    );
  }
  report(
    "Memory afterwards",
    rounds.map(({ megabytes }) => megabytes),
    "MB",
  );
}

/** From each slot to the moment at which a connected worker has its task. */
export async function lone(stage: Stage): Promise<void> {
  const node = await stage.serve();
  const times: number[] = [];
  const worker = new Worker({ url: node.url, token: node.token });
  worker.handle("tick", ({ input }) => ({ count: times.push(Date.now() - Number(input._scheduledTime)) }));
  await worker.start();
  await node.text("PUT", "/jobs/tick", { handler: "tick", schedule: { cronExpression: "* * * * * *" } });
  while (times.length < LONE_SLOTS) await sleep(1000);
  await worker.stop();
  for (const share of [0.5, 0.99, 1])
    report(`Lateness of ${LONE_SLOTS} slots, p${share * 100}`, [percentile(times, share)], "ms");
}

async function idle(node: Node): Promise<{ megabytes: number; cpu: number }> {
  await sleep(SETTLE_MS);
  const before = node.usage();
  await sleep(IDLE_MS);
  const { megabytes, cpuMs } = node.usage();
  return { megabytes, cpu: (100 * (cpuMs - before.cpuMs)) / IDLE_MS };
}

export async function delayed(stage: Stage): Promise<void> {
  const filled = await stage.serve();
  await defineW3(filled);
  await inFlight(2, DELAYED / BULK, async (batch) => {
    const items = Array.from({ length: BULK }, (_, index) => ({
      key: `order-${batch * BULK + index}`,
      after: "1d",
      startWorkflowRequest: { name: "w3" },
    }));
    const { bulkSuccessfulResults } = await filled.json<{ bulkSuccessfulResults: string[] }>("PUT", "/delayed", items);
    if (bulkSuccessfulResults.length < BULK) throw new Error("Some delayed starts were refused");
  });
  report("Memory right after taking them in", [(await idle(filled)).megabytes], "MB");
  const nodes = { "none pending": await stage.serve(), [`${DELAYED} pending`]: await stage.restart(filled) };
  await Promise.all(
    Object.entries(nodes).map(async ([name, node]) => {
      const { megabytes, cpu } = await idle(node);
      report(`Memory, ${name}`, [megabytes], "MB");
      report(`Idle CPU, ${name}`, [cpu], "% of a core");
    }),
  );
}

export async function stored(stage: Stage): Promise<void> {
  let node = await storeWith(stage, STORED.runs, "waiting");
  await inFlight(64, STORED.schedules, (index) =>
    node.text("POST", "/scheduler/schedules", {
      name: `s${index}`,
      every: "30 days",
      startWorkflowRequest: { name: "filler" },
    }),
  );
  const [starts = []] = await inTurn(async () => {
    await node.close();
    return timed(async () => (node = await stage.join(node)));
  });
  report("From launch to ready", starts, "ms");
  const { megabytes, cpu } = await idle(node);
  report("Memory", [megabytes], "MB");
  report("Idle CPU", [cpu], "% of a core");
}
