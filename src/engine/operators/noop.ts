import { finish } from "../flow.ts";
import type { Operator } from "../operator.ts";

export const noop: Operator = {
  *start(run, task) {
    run.change(task, { input: {} });
    yield* finish(run, task, { status: "COMPLETED" });
  },
};
