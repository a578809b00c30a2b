/** An effect for a subject that is not a run. It is a run of one task, in no namespace, that reports back and goes. */
import { parse } from "../model/fields.ts";
import type { JsonObject } from "../model/json.ts";
import { startRequestSchema } from "../model/requests.ts";
import type { Report } from "./ending.ts";
import type { Deciding } from "./needs.ts";
import type { Run } from "./run.ts";
import { createRun } from "./starting.ts";
import type { Subject } from "./subject.ts";

/** The effect finds `input` as its task's `errand`. Its task's output comes back as the event `errandDone`. */
export function sendOnErrand({ table, id, step }: Subject, effect: string, input: JsonObject): Deciding<string> {
  const task = {
    name: effect,
    taskReferenceName: "errand",
    type: "DOWNBEAT_ERRAND",
    inputParameters: { errand: "${workflow.input}" },
  };
  const request = parse(startRequestSchema, { name: effect, input, workflowDef: { name: effect, tasks: [task] } });
  return createRun(step, { owner: { namespace: "", group: "" }, request, asker: { table, id } });
}

export function finishErrand(run: Run, asker: Pick<Subject, "table" | "id">, output: JsonObject): void {
  const { status, reopenings, reason, endTime } = run.head;
  const report: Report = { runId: run.id, status, reopenings, output, reason };
  run.step.send(asker.table, asker.id, { event: "errandDone", data: report });
  run.step.send("runs", run.id, { event: "expire", data: { endTime } });
}
