import { spelProblem } from "../../expressions/spel.ts";
import { expressionsIn } from "../../expressions/template.ts";
import { parse, problemsOf } from "../../model/fields.ts";
import { effectQueueId } from "../../model/queue.ts";
import { SENSOR_KINDS, sensorSchema } from "../../model/sensor.ts";
import { finish } from "../flow.ts";
import type { Operator } from "../operator.ts";
import { delay } from "../scheduling.ts";
import { problemIf } from "./checks.ts";

/** Each look is an effect (see `tasks/sensor.ts`), and between two it is only a timer. */
export const sensor: Operator = {
  delays: true,
  queues: true,

  check({ inputParameters: input }) {
    const { condition } = input;
    const kinds = SENSOR_KINDS.filter((kind) => input[kind] != null);
    const isKnown = (path: PropertyKey[]): boolean =>
      path.length === 0 || expressionsIn(input[String(path[0])] ?? null).length === 0;
    const { error } = sensorSchema.safeParse(input);
    const problems = error
      ? problemsOf(error, "inputParameters").filter((_, index) => isKnown(error.issues[index]?.path ?? []))
      : [];
    // Data that is spliced into either would become a part of it.
    const texts = { condition, "sql.query": (input.sql as { query?: string } | null | undefined)?.query };
    const mistake = typeof condition === "string" && !condition.includes("${") && spelProblem(condition);
    return [
      ...problemIf(kinds.length !== 1, "inputParameters", `a SENSOR needs exactly one of ${SENSOR_KINDS.join(", ")}`),
      ...problems,
      ...problemIf(typeof input.sql === "string", "inputParameters.sql", "must be {database, query, parameters}"),
      ...Object.entries(texts).flatMap(([path, text]) =>
        problemIf(
          expressionsIn(text ?? null).length > 0,
          `inputParameters.${path}`,
          "must not hold ${…}; pass values beside it",
        ),
      ),
      ...problemIf(mistake, "inputParameters.condition", mistake || ""),
    ];
  },

  *start(run, task) {
    parse(sensorSchema, task.input);
    run.change(task, { stage: { kind: "queued", queue: effectQueueId("SENSOR"), since: run.now } });
  },

  *notYet(run, task, reason) {
    const { intervalSeconds, timeoutSeconds } = parse(sensorSchema, task.input);
    const leftMs = task.startTime + timeoutSeconds * 1000 - run.now;
    if (leftMs > 0) return yield* delay(run, task, Math.min(intervalSeconds * 1000, leftMs));
    yield* finish(run, task, { status: "TIMED_OUT", reason: `After timeoutSeconds (${timeoutSeconds}): ${reason}` });
  },
};
