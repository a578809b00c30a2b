import { type JsonObject, toText } from "../../model/json.ts";
import { groupOf } from "../../model/owner.ts";
import { finish } from "../flow.ts";
import { type Deciding, need } from "../needs.ts";
import type { Operator } from "../operator.ts";
import { resolveValue } from "../references.ts";
import type { RunHead } from "../run-head.ts";
import { findUsable } from "../sharing.ts";
import { subjectId } from "../subject.ts";
import { finishOrAwaitUpdate } from "../updates.ts";
import { isLiteral, problemIf, required } from "./checks.ts";

/** What a handler's inbox receives. */
export interface Publication {
  namespace: string;
  handler: string;
  event: string;
  messageId: string;
  payload: JsonObject;
}

const isOwnSink = (sink: string): boolean => sink === "conductor" || sink.startsWith("conductor:");
const unknownSink = (sink: string): string => `Downbeat cannot publish to '${sink}'; use conductor or conductor:NAME`;

/** The stored workflow decides, as an inline one can take any name. */
function* mayHear({ namespace, group, name }: Readonly<RunHead>, listener: string): Deciding<boolean> {
  if (listener === group) return true;
  const stored = yield* findUsable({ namespace, group: listener }, "workflow", name);
  return stored !== undefined && groupOf(stored) === group;
}

/** Publishes to the event handlers of its namespace, in the commit that completes it. */
export const event: Operator = {
  check(definition) {
    const { sink = "" } = definition;
    return [
      ...required(definition, "sink"),
      ...problemIf(sink && isLiteral(sink) && !isOwnSink(sink), "sink", unknownSink(sink)),
    ];
  },

  *start(run, task) {
    const { head } = run;
    const { sink: template = "", asyncComplete } = run.definitionOf(task);
    const sink = toText(yield* resolveValue(run, template, task));
    if (!isOwnSink(sink)) return yield* finish(run, task, { status: "FAILED", reason: unknownSink(sink) });

    const name = `conductor:${head.name}:${sink === "conductor" ? task.ref : sink.slice("conductor:".length)}`;
    const input = { ...task.input, sink, asyncComplete };
    const payload: JsonObject = {
      ...input,
      workflowInstanceId: run.id,
      workflowType: head.name,
      workflowVersion: head.version,
      correlationId: head.correlationId ?? null,
      taskToDomain: head.taskToDomain ?? {},
      event_produced: name,
    };
    const { namespace } = head;
    for (const handler of yield* need(({ definitions }) => definitions.handlersOf(namespace, name))) {
      if (!(yield* mayHear(head, groupOf(handler)))) continue;
      const data: Publication = { namespace, handler: handler.name, event: name, messageId: run.idOf(task), payload };
      run.step.send("inboxes", subjectId("inbox", namespace, handler.name), { event: "receive", data });
    }
    run.change(task, { input });
    yield* finishOrAwaitUpdate(run, task, { status: "COMPLETED", output: payload });
  },
};
