/** Whether a DAG of ten times the nodes takes ten times as long, whatever its shape. */
import { durationOf, reportRatio } from "./growth.ts";
import { inTurn, timed } from "./measure.ts";
import type { Stage } from "./stage.ts";
import { withWorker } from "./workers.ts";

const SIZES = [500, 5000] as const;
const LAYER = 50;

const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

/** What each node depends on. */
const SHAPES: Record<string, (node: number, size: number) => number[]> = {
  "in a chain": (node) => (node === 0 ? [] : [node - 1]),
  "in a fan": (node, size) => (node === 0 ? [] : node < size - 1 ? [0] : upTo(node).slice(1)),
  "in layers": (node) =>
    node < LAYER ? [] : upTo(3).map((step) => node - (node % LAYER) - LAYER + ((node + step) % LAYER)),
};

function tasksOf(shape: string, size: number): object[] {
  return upTo(size).map((node) => ({
    name: "node",
    taskReferenceName: `n${node}`,
    dependsOn: SHAPES[shape]?.(node, size).map((upstream) => `n${upstream}`),
  }));
}

export async function dag(stage: Stage): Promise<void> {
  const node = await stage.serve();
  let saves = 0;
  /** From its save to the end of its run. The CPU time is the server's, which other work on the machine hardly moves. */
  async function play(shape: string, size: number): Promise<Record<"time" | "CPU", number>> {
    const name = `dag${++saves}`;
    const definitions = [{ name, dag: true, tasks: tasksOf(shape, size) }];
    return withWorker(node, "node", async () => {
      const { cpuMs } = node.usage();
      const saving = await timed(() => node.text("PUT", "/metadata/workflow", definitions));
      return { time: saving + (await durationOf(node, name, {})), CPU: node.usage().cpuMs - cpuMs };
    });
  }
  await play("in layers", SIZES[1]);
  for (const shape of Object.keys(SHAPES)) {
    const samples = await inTurn(...SIZES.map((size) => () => play(shape, size)));
    for (const cost of ["time", "CPU"] as const) {
      const labels = SIZES.map((size) => `${size} nodes ${shape}, ${cost}`);
      reportRatio(
        labels,
        samples.map((ofSize) => ofSize.map((sample) => sample[cost])),
        "ms",
      );
    }
  }
}
