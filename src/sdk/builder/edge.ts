import type { TaskDependency } from "../../model/dependency.ts";
import { type Leaf, rootsIn } from "./reference.ts";

/** Something to wait for that has no value: a step without an output, a case, a failure. */
export class Edge {
  readonly dependency: TaskDependency;

  constructor(step: Upstream, how: Partial<TaskDependency> = {}) {
    this.dependency = { task: refOf(step), on: "SUCCESS", ...how };
  }
}

/** What a step gives, a decision's case, or what `endOf` or `failureOf` gives. */
export type Upstream = Leaf<unknown> | Edge;

export function refOf(step: Upstream): string {
  if (step instanceof Edge) return step.dependency.task;
  const [ref = "workflow"] = rootsIn(String(step));
  if (ref === "workflow") throw new TypeError(`Only a step can be waited for, not ${String(step)}`);
  return ref;
}
