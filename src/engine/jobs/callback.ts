import { parse } from "../../model/fields.ts";
import type { JsonObject } from "../../model/json.ts";
import { payloadProblem } from "../../model/payload.ts";
import { startRequestSchema } from "../../model/requests.ts";
import type { Deciding } from "../needs.ts";
import type { Run } from "../run.ts";
import { tryToStart } from "../starting.ts";
import { callbackWorkflow } from "./workflows.ts";

/** A retry item's `onComplete` is a run of its own, with its own retries, that commits with the item's end. */
export function* startCallback(run: Run, output: JsonObject): Deciding {
  const { head } = run;
  const callback = run.plan.definition.retryScene?.onComplete;
  if (!callback || head.status === "TERMINATED") return;
  const isDone = head.status === "COMPLETED";
  const input: JsonObject = {
    scene: head.name,
    key: head.correlationId ?? run.id,
    id: run.id,
    status: isDone ? "COMPLETED" : "DEAD",
    input: yield* run.payload("input"),
    output,
    reason: (isDone ? head.reason : (yield* run.tasks.get(head.lastSeq))?.reason) ?? null,
  };
  if (payloadProblem("input", input)) input.input = input.output = null;
  const workflowDef = callbackWorkflow(head.name, callback, Object.keys(input));
  const request = parse(startRequestSchema, { name: workflowDef.name, input, correlationId: head.correlationId });
  yield* tryToStart(run.step, { owner: head, request: { ...request, workflowDef }, depth: head.depth + 1 });
}
