/** What a run's page says of a DAG's nodes. */
import { type Edge, dagOf, endOf, isMet, reachedFrom } from "../graph/dag.ts";
import type { MarkOf } from "../graph/marks.ts";
import { everyStep, outline } from "../graph/outline.ts";
import type { WorkflowDef } from "../sdk.ts";
import type { dagWords } from "../words/dag.ts";

/** Why a node was skipped, in a few words, from the edges that enter it. Its own panel has the server's sentence. */
export function whySkipped(edges: readonly Edge[], markOf: MarkOf, t: typeof dagWords.en): string | undefined {
  const causes = edges.flatMap((edge) => {
    const end = endOf(edge.upstream, markOf);
    if (!end || (isMet(edge, end) && end.outcome !== "SKIPPED")) return [];
    const { ref } = edge.upstream.last;
    if (end.chosenCase !== undefined && edge.wants.some((want) => want.case !== undefined))
      return [{ weight: 2, text: t.chose(ref, end.chosenCase) }];
    return [{ weight: Number(end.outcome !== "SKIPPED"), text: t.because[end.outcome](ref) }];
  });
  return causes.sort((a, b) => b.weight - a.weight)[0]?.text;
}

/** The references of the nodes that run again with a task. Nothing if the workflow is no DAG. */
export function downstreamOf({ dag: isDag, tasks }: WorkflowDef, ref: string): string[] | undefined {
  if (!isDag) return undefined;
  const root = outline(tasks);
  const dag = dagOf(root.steps);
  const step = everyStep([root]).find((other) => other.ref === ref);
  const node = step && dag.nodeAround(step);
  return node && [...reachedFrom(dag, node).keys()].slice(1).map(({ first }) => first.ref);
}
