import type { TaskStatus } from "../sdk.ts";
import { type Branch, type Step, everyStep } from "./outline.ts";

/** What a page has to say about one task of the graph. */
export interface Mark {
  selected?: boolean;
  /** In a run. A task without one has not been reached. */
  status?: TaskStatus;
  /** For a switch: the value that it chose its case by. */
  chosenCase?: string;
  /** A few words in place of the type: "1.2s", "pass 37". */
  note?: string;
  /** In the editor: what is wrong with it, and what may be. */
  problems?: readonly string[];
  warnings?: readonly string[];
}

export type MarkOf = (step: Step) => Mark | undefined;

export const hasPassed = (status?: TaskStatus): boolean =>
  status === "COMPLETED" || status === "COMPLETED_WITH_ERRORS" || status === "SKIPPED";

function interest({ selected, problems, status }: Mark = {}): number {
  if (selected) return 5;
  if (problems?.length || status?.startsWith("FAILED") || status === "TIMED_OUT") return 4;
  return status === "IN_PROGRESS" ? 3 : status === "SCHEDULED" ? 2 : status ? 1 : 0;
}

/** The `count` branches that a reader is most likely to be after, in their own order. */
export function mostTelling(branches: readonly Branch[], count: number, markOf: MarkOf): readonly Branch[] {
  if (branches.length <= count) return branches;
  const interestOf = (branch: Branch): number =>
    everyStep([branch]).reduce((most, step) => Math.max(most, interest(markOf(step))), 0);
  return branches
    .map((branch, index) => ({ branch, index, interest: interestOf(branch) }))
    .sort((a, b) => b.interest - a.interest)
    .slice(0, count)
    .sort((a, b) => a.index - b.index)
    .map(({ branch }) => branch);
}
