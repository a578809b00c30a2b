import { setTimeout as sleep } from "node:timers/promises";
import { inFlight, inTurn, percentile, report } from "./measure.ts";
import { whileProbing } from "./probe.ts";
import type { Stage } from "./stage.ts";

const COPIES = 50;
/** Longer than a script's time limit and than the memory of a slow one, so that both running out are part of it. */
const WATCH_MS = 8000;

export async function runaways(stage: Stage): Promise<void> {
  async function p99With(copies: number): Promise<number> {
    const node = await stage.serve();
    await node.define("runaway", [
      { name: "spin", taskReferenceName: "spin", type: "INLINE", inputParameters: { expression: "while (true) {}" } },
    ]);
    const latencies = await whileProbing(node, async () => {
      await inFlight(COPIES, copies, () => node.text("POST", "/workflow/runaway", {}));
      await sleep(WATCH_MS);
    });
    await node.process.kill();
    return percentile(latencies, 0.99);
  }
  const [calm = [], troubled = []] = await inTurn(
    () => p99With(0),
    () => p99With(COPIES),
  );
  const base = report("p99 of other runs, alone", calm, "ms");
  report("Added", [report(`p99 of other runs, beside ${COPIES} runaway scripts`, troubled, "ms") - base], "ms");
}
