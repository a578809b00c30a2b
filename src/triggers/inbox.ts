/** Each event handler has an inbox. A message and all the actions that it causes commit together, so each runs once. */
import { type Deciding, need } from "../engine/needs.ts";
import type { Publication } from "../engine/operators/event.ts";
import { failureOf, isTrue } from "../engine/scripts.ts";
import { createRun } from "../engine/starting.ts";
import { Subject, type SubjectKind } from "../engine/subject.ts";
import { readPath } from "../expressions/json-path.ts";
import { mapStrings, substitute } from "../expressions/template.ts";
import { DownbeatError, invalid, isRefusal } from "../model/errors.ts";
import type { EventAction, EventHandler, HandlerProblem } from "../model/event-handler.ts";
import { parse } from "../model/fields.ts";
import { isRunId, parseTaskId } from "../model/ids.ts";
import { type Json, type JsonObject, isJsonObject, parseJsonOrText, toText } from "../model/json.ts";
import { LIMITS } from "../model/limits.ts";
import { DEFAULT_OWNER, type Owner, groupOf } from "../model/owner.ts";
import { cut } from "../model/payload.ts";
import { startRequestSchema } from "../model/requests.ts";

const PROBLEMS_KEPT = 10;

export interface InboxHead extends Owner {
  /** Newest first. */
  problems: HandlerProblem[];
}

class Inbox extends Subject<InboxHead> {
  override readonly table = "inboxes";

  protected override deadline(): undefined {
    return undefined;
  }
}

function expanded(payload: JsonObject): Json {
  return mapStrings(payload, (text) => (/^\s*[[{]/.test(text) ? parseJsonOrText(text) : text));
}

/** A handler reaches only its own group's runs. */
function* runIdIn({ head, step }: Inbox, { workflowId }: JsonObject): Deciding<string> {
  const id = toText(workflowId);
  const run = isRunId(id) ? (step.subjects.get(id) ?? (yield* need(({ rows }) => rows.head("runs", id)))) : undefined;
  if (run?.head.namespace === head.namespace && run.head.group === head.group) return id;
  throw invalid([{ path: "workflowId", message: `${cut(id, 100)} is not the id of a run of group '${head.group}'` }]);
}

function* updateTask(inbox: Inbox, status: "COMPLETED" | "FAILED", given: JsonObject, origin: JsonObject): Deciding {
  const { output: own, workflowId = null, taskId = null, taskRefName = null, reasonForIncompletion = null } = given;
  const output = { ...(own as JsonObject), ...origin, workflowId, taskId, taskRefName, reasonForIncompletion };
  const update = { status, output, reason: reasonForIncompletion === null ? undefined : toText(reasonForIncompletion) };
  const address = parseTaskId(toText(taskId));
  const runId = yield* runIdIn(inbox, address ? { workflowId: address.runId } : given);
  if (address) inbox.step.send("runs", runId, { event: "updateById", data: { ...update, seq: address.seq } });
  else
    inbox.step.send("runs", runId, { event: "updateByRef", data: { ...update, ref: toText(taskRefName), keep: true } });
}

function* act(inbox: Inbox, action: EventAction, { event, messageId, payload }: Publication): Deciding {
  const { step, head } = inbox;
  const root = action.expandInlineJSON ? expanded(payload) : payload;
  const given = yield* substitute<never>(action[action.action] as JsonObject, function* (path) {
    return readPath(path, root);
  });
  const origin = { "conductor.event.messageId": messageId, "conductor.event.name": event };

  switch (action.action) {
    case "start_workflow": {
      const request = parse(startRequestSchema, {
        ...given,
        correlationId: given.correlationId == null ? undefined : toText(given.correlationId),
        taskToDomain: given.taskToDomain ?? (isJsonObject(payload.taskToDomain) ? payload.taskToDomain : undefined),
        input: { ...(given.input as JsonObject), ...origin },
      });
      yield* createRun(step, { owner: head, request, event });
      return;
    }
    case "complete_task":
      return yield* updateTask(inbox, "COMPLETED", given, origin);
    case "fail_task":
      return yield* updateTask(inbox, "FAILED", given, origin);
    case "terminate_workflow": {
      const reason = toText(given.terminationReason ?? `Terminated by the event ${event}`);
      return step.send("runs", yield* runIdIn(inbox, given), { event: "stop", data: { reason } });
    }
    case "update_workflow_variables": {
      const data = { values: given.variables, appendArray: given.appendArray };
      return step.send("runs", yield* runIdIn(inbox, given), { event: "setVariables", data });
    }
  }
}

function* accepts(owner: Owner, { condition, evaluatorType }: EventHandler, payload: JsonObject): Deciding<boolean> {
  if (!(yield* need(({ groups }) => groups.isEnabled(owner)))) {
    throw new DownbeatError("WRONG_STATE", "The event was dropped, as the handler's group is disabled");
  }
  if (!condition?.trim()) return true;
  if (evaluatorType === "value-param") return isTrue(payload[condition] ?? null);
  const script = { language: "javascript", source: condition, input: expanded(payload) } as const;
  let result = yield* need(({ scripts }) => scripts.tryQuickly(script));
  if (result.kind === "timeout") result = yield* need(({ scripts }) => scripts.run(script));
  if (result.kind !== "value") throw invalid([{ path: "condition", message: failureOf(result) }]);
  return isTrue(result.value);
}

/** Nobody waits for the outcome, so a refusal is kept where the handler's owner will look. */
function* noting<T>(inbox: Inbox, messageId: string, work: Deciding<T>): Deciding<T | undefined> {
  try {
    return yield* work;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const problem = { time: inbox.now, messageId, reason: cut(error.message, LIMITS.reasonCharacters) };
    inbox.edit().problems = [problem, ...inbox.head.problems].slice(0, PROBLEMS_KEPT);
    return undefined;
  }
}

function* receive(inbox: Inbox, publication: Publication): Deciding {
  const { namespace, messageId, payload } = publication;
  // The head is written for every message, as its version is what keeps two nodes from delivering the same one.
  if (inbox.exists) inbox.edit();
  else inbox.create({ ...DEFAULT_OWNER, namespace, problems: [] });

  const handler = yield* need(({ definitions }) => definitions.find(namespace, "eventHandler", publication.handler));
  if (!handler) return;
  if (groupOf(handler) !== inbox.head.group) inbox.create({ namespace, group: groupOf(handler), problems: [] });
  if (!(yield* noting(inbox, messageId, accepts(inbox.head, handler, payload)))) return;
  for (const action of handler.actions) yield* noting(inbox, messageId, act(inbox, action, publication));
}

export const INBOX: SubjectKind<Inbox> = {
  table: "inboxes",
  *open(id, stored) {
    return new Inbox(id, stored);
  },
  events: { receive },
};
