/** Calls that answer once a run has ended, or can go no further without someone's help. */
import { z } from "zod";
import type { Changes } from "../engine/changes.ts";
import { RUN } from "../engine/decide.ts";
import type { Deciding } from "../engine/needs.ts";
import type { Run } from "../engine/run.ts";
import { type Task, nameOf } from "../engine/task.ts";
import { DownbeatError } from "../model/errors.ts";
import { emptyPayload, integer, label, lenient, parse, payload } from "../model/fields.ts";
import type { JsonObject } from "../model/json.ts";
import { LIMITS } from "../model/limits.ts";
import type { Scope } from "../model/owner.ts";
import { resultStatusSchema, startRequestSchema, testRequestSchema } from "../model/requests.ts";
import { type RunView, isOpen, runViewSchema } from "../model/run.ts";
import { runIdOf } from "./addresses.ts";
import { type Route, many } from "./route.ts";
import { readRun, startRun } from "./runs.ts";
import type { Services } from "./services.ts";
import { signal, updateOf } from "./task-updates.ts";

const DEFAULT_WAIT_SECONDS = 10;

const strategySchema = z
  .enum(["TARGET_WORKFLOW", "BLOCKING_WORKFLOW", "BLOCKING_TASK", "BLOCKING_TASK_INPUT"])
  .default("TARGET_WORKFLOW");
const replySchema = z
  .looseObject({ responseType: strategySchema, targetWorkflowId: z.string(), signalTimeout: z.boolean() })
  .meta({ id: "SignalResponse" });

const waitFields = {
  requestId: z.string().optional(),
  waitUntilTaskRef: many(z.string().trim()),
  waitForSeconds: integer(0, LIMITS.blockingSeconds).default(DEFAULT_WAIT_SECONDS),
};

const stateSchema = lenient({
  variables: emptyPayload,
  taskReferenceName: label.optional(),
  taskResult: lenient({
    status: resultStatusSchema,
    outputData: emptyPayload,
    reasonForIncompletion: z.string().optional(),
  }).optional(),
}).refine(({ taskReferenceName, taskResult }) => !taskReferenceName === !taskResult, {
  path: ["taskReferenceName"],
  message: "and taskResult must be given together",
});

/** Where a run stands. Without a task, it has ended. */
interface Halt {
  runId: string;
  taskId?: string;
}

interface Finder {
  /** Picks the task at which a run stands, if there is one. */
  find(this: void, run: Run, open: readonly Task[]): Deciding<Task | undefined>;
  /** Whether a change of this task could alter that. */
  heeds(this: void, task: Task): boolean;
}

function* waitOrAfter(run: Run, open: readonly Task[], refs: readonly string[]): Deciding<Task | undefined> {
  for (const ref of refs) {
    const task = yield* run.tasks.latest(ref.replace(/(__\d+)+$/, ""));
    const named = task && (task.ref === ref || nameOf(task) === ref) ? task : yield* run.tasks.latest(ref);
    if (named && !isOpen(named.status)) return named;
  }
  return open.find(({ taskType, status, stage }) => taskType === "WAIT" && status === "IN_PROGRESS" && !stage);
}

function atWaitOrAfter(refs: readonly string[]): Finder {
  return {
    find: (run, open) => waitOrAfter(run, open, refs),
    heeds: ({ taskType }) => refs.length > 0 || taskType === "WAIT",
  };
}

/** A task that was given a mock ends at once, so one that is open and waits for someone has none. */
const atUnmocked: Finder = {
  *find(run, open) {
    if (run.head.agenda.length > 0) return undefined;
    return open.find(
      (task) =>
        run.operatorOf(task).forWorkers || task.taskType === "HUMAN" || (task.taskType === "WAIT" && !task.stage),
    );
  },
  heeds: () => true,
};

interface Standing {
  isLive: boolean;
  taskId?: string;
  children: string[];
}

function* standingOf(run: Run, { find }: Finder): Deciding<Standing> {
  const open = run.isLive ? yield* run.tasks.open() : [];
  const task = yield* find(run, open);
  return { isLive: run.isLive, taskId: task && run.idOf(task), children: open.flatMap(({ child }) => child?.id ?? []) };
}

function haltOf(
  { reader }: Services,
  scope: Scope,
  id: string,
  finder: Finder,
  timeoutMs: number,
): Promise<Halt | undefined> {
  async function look(runId: string, watch: (runId: string) => void): Promise<Halt | undefined> {
    watch(runId);
    const seen = await reader.glance(scope, runId, (run) => standingOf(run, finder));
    if (seen?.taskId || (runId === id && !seen?.isLive)) return { runId, taskId: seen?.taskId };
    for (const child of seen?.children ?? []) {
      const halt = await look(child, watch);
      if (halt) return halt;
    }
    return undefined;
  }
  const matters = ({ tasks, endings }: Changes): boolean =>
    tasks.length === 0 || endings.length > 0 || tasks.some(({ task }) => task.child || finder.heeds(task));
  return reader.until(timeoutMs, (watch) => look(id, watch), matters);
}

function aboutRun(run: RunView): object {
  const {
    workflowId,
    correlationId,
    input,
    output,
    status,
    priority,
    variables,
    tasks,
    createdBy,
    createTime,
    updateTime,
  } = run;
  return {
    workflowId,
    correlationId,
    input,
    output,
    status,
    priority,
    variables,
    tasks,
    createdBy,
    createTime,
    updateTime,
  };
}

function aboutTask({ tasks, createdBy }: RunView, id: string | undefined): object | undefined {
  const task = tasks.find(({ taskId }) => taskId === id);
  if (!task) return undefined;
  const { taskId, taskType, taskDefName, referenceTaskName, retryCount, retriedTaskId, workflowType, status } = task;
  return {
    taskId,
    taskType,
    taskDefName,
    referenceTaskName,
    retryCount,
    retriedTaskId,
    workflowType,
    status,
    createdBy,
    workflowId: task.workflowInstanceId,
    correlationId: task.correlationId,
    input: task.inputData,
    output: task.outputData,
    priority: task.workflowPriority,
    reasonForIncompletion: task.reasonForIncompletion,
    createTime: task.startTime,
    updateTime: task.updateTime,
  };
}

export function blockingRoutes(route: Route, services: Services): void {
  async function answer(
    scope: Scope,
    id: string,
    halt: Halt | undefined,
    strategy: z.output<typeof strategySchema>,
    requestId = "",
  ): Promise<object> {
    const target = await readRun(services, scope, id);
    const isInner = strategy !== "TARGET_WORKFLOW" && halt && halt.runId !== id;
    const run = isInner ? await readRun(services, scope, halt.runId) : target;
    const wantsTask = strategy.startsWith("BLOCKING_TASK");
    const task = wantsTask ? aboutTask(run, halt?.taskId) : undefined;
    // The run did start, so where no task blocks it the caller gets the run, not an error.
    const responseType = wantsTask && !task ? "TARGET_WORKFLOW" : strategy;
    return {
      responseType,
      targetWorkflowId: id,
      targetWorkflowStatus: target.status,
      requestId,
      signalTimeout: !halt,
      ...(task ?? aboutRun(run)),
    };
  }

  route(
    "POST /workflow/execute/:name/:version",
    {
      summary: "Start a run, and wait until it ends or waits for a signal",
      needs: "operate",
      query: { ...waitFields, returnStrategy: strategySchema },
      body: payload,
      shownBody: startRequestSchema,
      reply: replySchema,
    },
    async (call) => {
      const { scope, params, query, body } = call;
      const id = await startRun(services, call, parse(startRequestSchema, { ...body, ...(params as JsonObject) }));
      const timeoutMs = (query.waitForSeconds || DEFAULT_WAIT_SECONDS) * 1000;
      const halt = await haltOf(services, scope, id, atWaitOrAfter(query.waitUntilTaskRef), timeoutMs);
      return answer(scope, id, halt, query.returnStrategy, query.requestId);
    },
  );

  route(
    "POST /tasks/:id/:status/signal/sync",
    {
      summary: "Signal a run, and wait until it ends or waits for another signal",
      needs: "operate",
      query: { returnStrategy: strategySchema, timeoutMillis: integer(0, LIMITS.blockingSeconds * 1000).default(5000) },
      body: payload,
      reply: replySchema,
    },
    async (call) => {
      const { scope, params, query } = call;
      if (!(await signal(call, params.id, updateOf(call)))) {
        throw new DownbeatError("NOT_FOUND", `Run ${params.id} has no WAIT task that is open or yet to come`);
      }
      const halt = await haltOf(services, scope, params.id, atWaitOrAfter([]), query.timeoutMillis);
      return answer(scope, params.id, halt, query.returnStrategy);
    },
  );

  route(
    "POST /workflow/:id/state",
    {
      summary: "Set a run's variables and update one of its tasks, and wait until it ends or waits for a signal",
      needs: "operate",
      query: waitFields,
      body: stateSchema,
      reply: replySchema,
    },
    async ({ send, scope, params, query, body: { variables, taskReferenceName: ref, taskResult } }) => {
      const update =
        ref && taskResult
          ? { ref, status: taskResult.status, output: taskResult.outputData, reason: taskResult.reasonForIncompletion }
          : undefined;
      await send(RUN, runIdOf(params.id), "updateState", { variables, update });
      const timeoutMs = (query.waitForSeconds || DEFAULT_WAIT_SECONDS) * 1000;
      const halt = await haltOf(services, scope, params.id, atWaitOrAfter(query.waitUntilTaskRef), timeoutMs);
      return answer(scope, params.id, halt, "TARGET_WORKFLOW", query.requestId);
    },
  );

  route(
    "POST /workflow/test",
    {
      summary: "Run a workflow on mocked results, up to its end or to the first task that has none",
      needs: "define",
      body: testRequestSchema,
      reply: runViewSchema,
    },
    async (call) => {
      const {
        scope,
        body: { taskRefToMockOutput, subWorkflowTestRequest, ...request },
      } = call;
      const id = await startRun(services, call, request, { taskRefToMockOutput, subWorkflowTestRequest });
      await haltOf(services, scope, id, atUnmocked, DEFAULT_WAIT_SECONDS * 1000);
      return readRun(services, scope, id);
    },
  );
}
