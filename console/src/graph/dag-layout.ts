/** Lays a DAG out in rows. Each node is a block, drawn inside as in any workflow. */
import { type DagNode, type Edge, dagOf, endOf, isMet } from "./dag.ts";
import { arrowDown, layer } from "./layers.ts";
import { type Block, GAP, type Layout, type LayoutOptions, sketch } from "./layout.ts";
import type { Branch } from "./outline.ts";

/** Room for the place at which the editor adds a node that depends on nothing. */
const TOP = 36;
const SLOT_ASIDE = 46;

export function layOutDag({ path, steps }: Branch, options: LayoutOptions): Layout {
  const { markOf, isRun } = options;
  const { block, draw, shapes, frames, lines } = sketch(options);
  const { nodes, edges } = dagOf(steps);

  function blockOf({ first, last }: DagNode): Block {
    if (first === last) return block(first);
    const [fork, join] = [block(first), block(last)];
    return {
      ...fork,
      height: fork.height + GAP + join.height,
      place(x, y, isEntered) {
        const isJoined = fork.place(x, y, isEntered) && markOf(last)?.status !== undefined;
        draw(`M${x} ${y + fork.height}v${GAP}${arrowDown(x, y + fork.height + GAP)}`, isJoined);
        return join.place(x, y + fork.height + GAP, isJoined);
      },
    };
  }

  function stateOf(edge: Edge): "taken" | "passed" | undefined {
    const status = isRun ? markOf(edge.downstream.first)?.status : undefined;
    const end = isRun ? endOf(edge.upstream, markOf) : undefined;
    if (!end) return undefined;
    return status !== "SKIPPED" && isMet(edge, end) ? "taken" : "passed";
  }

  const blocks = nodes.map((node) => ({ node, ...blockOf(node) }));
  const { at, routes, ...size } = layer(blocks, edges, TOP);
  shapes.push({ kind: "slot", x: 0, y: 8, path: [...path, 0] });
  for (const [index, { node, height, ...placing }] of blocks.entries()) {
    const { x = 0, y = 0 } = at[index] ?? {};
    placing.place(x, y, isRun);
    shapes.push(
      { kind: "port", x, y: y + height, node },
      { kind: "slot", x: x + SLOT_ASIDE, y: y + height + 2, path: [...path, Number(node.last.path[1]) + 1] },
    );
  }
  for (const [index, edge] of edges.entries()) {
    const { path: line = "", label = { x: 0, y: 0 } } = routes[index] ?? {};
    shapes.push({ kind: "edge", ...label, edge, line, on: edge.wants[0]?.on ?? "SUCCESS", state: stateOf(edge) });
  }
  return { ...size, shapes, frames, lines };
}
