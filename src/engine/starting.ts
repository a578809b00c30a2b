/** Creating a run. A step of any subject may do so, and the run commits with that step. */
import { DownbeatError, invalid, isRefusal } from "../model/errors.ts";
import { type JsonObject, toText } from "../model/json.ts";
import { LIMITS } from "../model/limits.ts";
import type { Owner } from "../model/owner.ts";
import { cut, payloadProblem } from "../model/payload.ts";
import type { Mocks, StartRequest } from "../model/requests.ts";
import { findKeyHolder, takeKey } from "./idempotency.ts";
import { setMocks } from "./mocks.ts";
import { type Deciding, need } from "./needs.ts";
import type { Plan } from "./plan.ts";
import { resolveValue } from "./references.ts";
import type { RunHead } from "./run-head.ts";
import { Run } from "./run.ts";
import { schemaViolation } from "./schemas.ts";
import type { Step } from "./step.ts";
import { subjectId } from "./subject.ts";
import { apply } from "./tickets.ts";
import { restartRunClock } from "./timeouts.ts";

export interface Start extends Pick<RunHead, "parent" | "schedule" | "event"> {
  owner: Owner;
  request: StartRequest;
  depth?: number;
  mocks?: Mocks;
}

export function planFor(
  namespace: string,
  { name, version, workflowDef }: StartRequest,
  isChild = false,
): Deciding<Plan> {
  return need(({ definitions }) =>
    workflowDef ? definitions.inlinePlan(namespace, workflowDef, isChild) : definitions.plan(namespace, name, version),
  );
}

export function checkedInput({ definition }: Plan, given: JsonObject): JsonObject {
  const input = { ...given };
  for (const [key, value] of Object.entries(definition.inputTemplate)) input[key] ??= value;
  const tooLarge = payloadProblem("The input", input);
  if (tooLarge) throw new DownbeatError("TOO_LARGE", tooLarge);
  const violation = schemaViolation(definition, "input", input);
  if (violation) throw invalid([{ path: "input", message: violation }]);
  return input;
}

/** Sets a run going from its first task, once its workflow's concurrency limit lets it. */
export function* setGoing(run: Run): Deciding {
  Object.assign(run.edit(), {
    status: "RUNNING",
    reason: undefined,
    doom: undefined,
    endTime: 0,
    strands: 1,
    agenda: [{ kind: "start", at: { parent: 0, branch: null, index: 0 } }],
  } satisfies Partial<RunHead>);
  restartRunClock(run);

  const limit = run.plan.definition.rateLimitConfig;
  if (!limit?.concurrentExecLimit || run.head.isTest) return;
  const key = cut(toText(yield* resolveValue(run, limit.rateLimitKey ?? "")), LIMITS.nameCharacters);
  const gate = subjectId("runs", run.head.namespace, run.head.name, key);
  const ticket = apply(run, 0, { gate, capacity: limit.concurrentExecLimit });
  run.edit().admission = { ticket, key, granted: false };
}

/** Fills in a run that does not exist yet. Returns its id, or that of the run that holds its idempotency key. */
export function* startRun(run: Run, { owner, request, depth = 0, mocks, ...links }: Start): Deciding<string> {
  const { namespace, group } = owner;
  const { idempotencyKey } = request;
  if (depth > LIMITS.runDepth) {
    throw new DownbeatError("TOO_LARGE", `More than ${LIMITS.runDepth} runs in a row have started one another`);
  }
  const plan = yield* planFor(namespace, request, links.parent !== undefined);
  const input = checkedInput(plan, request.input);
  const holder = idempotencyKey && (yield* findKeyHolder(run.step, namespace, request));
  if (holder) return holder;

  run.create({
    namespace,
    group,
    name: plan.definition.name,
    version: plan.definition.version,
    snapshot: plan.hash,
    status: "RUNNING",
    correlationId: request.correlationId,
    priority: request.priority,
    taskToDomain: Object.keys(request.taskToDomain).length > 0 ? request.taskToDomain : undefined,
    idempotencyKey,
    createdBy: request.createdBy,
    ...links,
    depth,
    agenda: [],
    strands: 0,
    nextSeq: 1,
    seqBase: 0,
    lastSeq: 0,
    taskCount: 0,
    reopenings: 0,
    startTime: run.now,
    updateTime: run.now,
    endTime: 0,
  });
  run.adopt(plan);
  run.setPart("input", input);
  if (mocks) setMocks(run, mocks);
  if (idempotencyKey) yield* takeKey(run, request);
  yield* setGoing(run);
  return run.id;
}

/** Starts a run from the step of another subject. */
export function* createRun(step: Step, start: Start, id: string = step.newId()): Deciding<string> {
  const run = step.join(new Run(id));
  try {
    return yield* startRun(run, start);
  } finally {
    if (!run.exists) step.subjects.delete(id);
  }
}

/** For a trigger, which has no caller to refuse: gives the run's id, or the reason why there is none. */
export function* tryToStart(step: Step, start: Start): Deciding<{ workflowId?: string; reason?: string }> {
  try {
    return { workflowId: yield* createRun(step, start) };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { reason: cut(error.message, LIMITS.reasonCharacters) };
  }
}
