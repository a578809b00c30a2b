/** The lines of dependencies, in a DAG or between schedules. Each kind has a stroke of its own, as well as a colour. */
import type { ReactNode } from "react";
import type { TaskDependency } from "../sdk.ts";
import type { graphWords } from "../words/graph.ts";
import { OTHERWISE, type On } from "./dag.ts";

export interface Line {
  line: string;
  on: On;
  /** In a run, once the upstream has ended. */
  state?: "taken" | "passed";
}

/** Lines that look alike are one element, as there may be thousands. */
export function EdgeLines({ lines }: { lines: readonly Line[] }): ReactNode {
  return (
    <svg className="graph-lines" aria-hidden>
      {Array.from(
        Map.groupBy(lines, ({ on, state }) => `${on} ${state}`),
        ([look, alike]) => (
          <path
            key={look}
            data-on={alike[0]?.on}
            className={alike[0]?.state}
            d={alike.map(({ line }) => line).join("")}
          />
        ),
      )}
    </svg>
  );
}

export function wantInWords(want: Omit<TaskDependency, "task">, t: typeof graphWords.en): string {
  return want.case === OTHERWISE ? t.otherwise : (want.case ?? t.on[want.on]);
}

/** Empty for the usual edge, which needs no label. */
export function edgeLabel(wants: readonly Omit<TaskDependency, "task">[], t: typeof graphWords.en): string {
  const isUsual = wants.every((want) => want.on === "SUCCESS" && want.case === undefined);
  return isUsual ? "" : wants.map((want) => wantInWords(want, t)).join(" / ");
}
