/** A steady load for a long time, with retention on: memory, latency and the database's size should stay flat. */
import { deepStrictEqual } from "node:assert";
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { contendersAt, startWorkers } from "./by-sdk.ts";
import { inFlight, percentile, report, timed } from "./measure.ts";
import { payloadOf } from "./peers/racing.ts";
import type { Stage } from "./stage.ts";
import { PACE, defineW3 } from "./w3.ts";

const MINUTES = Number(process.env.MINUTES ?? 20);
const SHARE_OF_PEAK = 0.7;
const KEPT = 50_000;
const TICK_MS = 5;
/** A server that falls behind then shows in the rate, and does not end the benchmark. */
const MAX_IN_FLIGHT = 2000;

export async function soak(stage: Stage): Promise<void> {
  const node = await stage.serve();
  await defineW3(node, { retention: { successes: KEPT, failures: KEPT } });
  const field = { address: node.url, token: node.token };
  const stop = await startWorkers(field);
  const { w3 } = await contendersAt(field);
  const play = async (number: number): Promise<void> =>
    deepStrictEqual(await w3.play?.(payloadOf(number)), payloadOf(number));

  await inFlight(PACE.width, PACE.warmUp, play);
  const peak = (PACE.runs * 1000) / (await timed(() => inFlight(PACE.width, PACE.runs, play)));
  const rate = SHARE_OF_PEAK * report("Peak, each run waited for", [peak], "a second");

  const playing = new Set<Promise<unknown>>();
  for (let minute = 1; minute <= MINUTES; minute++) {
    const [began, times] = [performance.now(), [] as number[]];
    for (let started = 0, ms = 0; ms < 60_000; await sleep(TICK_MS), ms = performance.now() - began) {
      while (started < (rate * ms) / 1000 && playing.size < MAX_IN_FLIGHT) {
        const run: Promise<unknown> = timed(() => play(started++)).then(
          (time) => (times.push(time), playing.delete(run)),
        );
        playing.add(run);
      }
    }
    const figures = {
      "runs/s": times.length / 60,
      "ms at p50": percentile(times, 0.5),
      "ms at p99": percentile(times, 0.99),
      "MB of memory": node.usage().megabytes,
      "MB on disk": URL.canParse(node.db) ? NaN : statSync(node.db).size / 2 ** 20,
    };
    console.log(
      `  Minute ${minute}: ${Object.entries(figures)
        .map(([unit, value]) => `${Math.round(value)} ${unit}`)
        .join(", ")}`,
    );
  }
  await Promise.all(playing).finally(stop);
}
