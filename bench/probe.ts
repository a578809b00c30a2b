import { setTimeout as sleep } from "node:timers/promises";
import { timed } from "./measure.ts";
import type { Node } from "./stage.ts";

const REST_MS = 5;

/** Plays short runs with a script in them, one at a time, for as long as `work` takes. Gives their latencies. */
export async function whileProbing(node: Node, work: () => Promise<unknown>): Promise<number[]> {
  await node.define("probe", [
    { name: "sum", taskReferenceName: "sum", type: "INLINE", inputParameters: { n: 1, expression: "$.n + 1" } },
  ]);
  async function probe(): Promise<void> {
    const { status } = await node.json<{ status: string }>("POST", "/workflow/execute/probe/1", {});
    if (status !== "COMPLETED") throw new Error(`A probe is ${status}`);
  }
  await probe();

  const latencies: number[] = [];
  let isWorking = true;
  const working = work().finally(() => (isWorking = false));
  while (isWorking) {
    latencies.push(await timed(probe));
    await sleep(REST_MS);
  }
  await working;
  return latencies;
}
