import { setVariables } from "../actions.ts";
import { finish } from "../flow.ts";
import type { Operator } from "../operator.ts";

export const setVariable: Operator = {
  *start(run, task) {
    yield* setVariables(run, { values: task.input });
    yield* finish(run, task, { status: "COMPLETED" });
  },
};
