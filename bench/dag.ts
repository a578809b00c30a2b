/** Whether a DAG of ten times the nodes takes ten times as long, whatever its shape. */
import { compare, durationOf } from "./growth.ts";
import { timed } from "./measure.ts";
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
  async function save(shape: string, size: number): Promise<string> {
    const name = `dag${++saves}`;
    await node.text("PUT", "/metadata/workflow", [{ name, dag: true, tasks: tasksOf(shape, size) }]);
    return name;
  }
  await compare("nodes in layers, saved", (size) => timed(() => save("in layers", size)), SIZES);
  for (const shape of Object.keys(SHAPES)) {
    const play = async (size: number): Promise<number> => {
      const name = await save(shape, size);
      return withWorker(node, "node", () => durationOf(node, name, {}));
    };
    await compare(`nodes ${shape}`, play, SIZES);
  }
}
