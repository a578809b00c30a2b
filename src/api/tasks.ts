/** What workers call: poll, report, log. */
import type { FastifyReply } from "fastify";
import { z } from "zod";
import { RUN } from "../engine/decide.ts";
import { type NextQueue, existingTask } from "../engine/hand-outs.ts";
import { readTask } from "../engine/views.ts";
import { integer, label, name, parse } from "../model/fields.ts";
import { LIMITS } from "../model/limits.ts";
import { cut } from "../model/payload.ts";
import { queueId } from "../model/queue.ts";
import { type TaskResult, taskResultSchema } from "../model/requests.ts";
import { type TaskView, taskLogSchema, taskViewSchema } from "../model/run.ts";
import type { Poller } from "../runtime/poller.ts";
import { addressOf } from "./addresses.ts";
import { type Call, type Route, found } from "./route.ts";
import type { Services } from "./services.ts";

const DEFAULT_WAIT_MS = 100;

const pollFields = { workerid: label.optional(), domain: label.optional() };

/** Tasks whose reply is known not to have reached the worker go back to the queue. */
async function delivered(poller: Poller, { raw }: FastifyReply): Promise<TaskView[]> {
  if (raw.destroyed) poller.abandon();
  else raw.once("close", () => raw.writableFinished || poller.abandon());
  return (await poller.handOuts).map(({ task }) => task);
}

export function taskRoutes(route: Route, services: Services): void {
  const { dispatcher, reader, runtime, store } = services;

  function poll(
    { owner, params, query, reply }: Call<"type", z.output<z.ZodObject<typeof pollFields>>>,
    count: number,
    timeoutMs: number,
  ): Promise<TaskView[]> {
    const queue = queueId(owner, parse(name, params.type, "type"), query.domain);
    return delivered(dispatcher.poll({ queue, count, workerId: query.workerid }, timeoutMs), reply);
  }

  function report(
    result: TaskResult,
    onDecided?: (next: NextQueue | undefined) => void,
  ): Promise<NextQueue | undefined> {
    // As in Conductor, the task's id decides, even if the result names another run.
    const { runId, seq } = addressOf(result.taskId);
    return runtime.send(RUN, runId, "result", { seq, result }, { onDecided });
  }

  async function read(namespace: string, taskId: string): Promise<TaskView> {
    const { runId, seq } = addressOf(taskId);
    const view = await reader.glance(namespace, runId, function* (run) {
      return yield* readTask(run, yield* existingTask(run, seq));
    });
    return found(view, "Task", taskId);
  }

  route(
    "GET /tasks/poll/:type",
    { summary: "Take one task", query: pollFields, reply: taskViewSchema, whenEmpty: 204 },
    async (call) => (await poll(call, 1, DEFAULT_WAIT_MS))[0],
  );
  route(
    "GET /tasks/poll/batch/:type",
    {
      summary: "Take tasks, waiting up to timeout milliseconds for the first",
      query: {
        ...pollFields,
        count: integer(0).default(1),
        timeout: integer(0, LIMITS.pollTimeoutMs).default(DEFAULT_WAIT_MS),
      },
      reply: z.array(taskViewSchema),
    },
    (call) =>
      call.query.count === 0 ? [] : poll(call, Math.min(call.query.count, LIMITS.pollCount), call.query.timeout),
  );

  route(
    "POST /tasks",
    { summary: "Report on a task, or extend its lease", body: taskResultSchema, reply: "text" },
    async ({ body }) => {
      await report(body);
      return body.taskId;
    },
  );
  route(
    "POST /tasks/update-v2",
    {
      summary: "Report on a task and, if it is over, take the next of its queue",
      body: taskResultSchema,
      reply: taskViewSchema,
      whenEmpty: 204,
    },
    async ({ owner, body, reply }) => {
      let poller = undefined as Poller | undefined;
      try {
        // The poll opens before the commit, so that the very task which this result leads to can be claimed in it.
        await report(body, (next) => {
          if (!next || body.extendLease) return;
          const workerId = body.workerId && cut(body.workerId, LIMITS.nameCharacters);
          poller ??= dispatcher.pollOnReturn({ queue: queueId(owner, next.type, next.domain), count: 1, workerId });
          // The result stands even if no next task can be had.
          poller.handOuts.catch(() => {});
        });
      } catch (error) {
        poller?.abandon();
        throw error;
      }
      if (!poller) return undefined;
      dispatcher.expire(poller);
      return (await delivered(poller, reply).catch(() => []))[0];
    },
  );

  route("GET /tasks/:id", { summary: "Read a task", reply: taskViewSchema }, ({ namespace, params }) =>
    read(namespace, params.id),
  );
  route(
    "POST /tasks/:id/ack",
    { summary: "For old clients: say whether a task is in progress. A poll has already claimed it", reply: "text" },
    async ({ namespace, params }) => String((await read(namespace, params.id)).status === "IN_PROGRESS"),
  );
  route("POST /tasks/:id/log", { summary: "Add a line to a task's log", body: "text" }, ({ params, body }) => {
    const { runId, seq } = addressOf(params.id);
    return runtime.send(RUN, runId, "log", { seq, lines: [{ log: body }] });
  });
  route(
    "GET /tasks/:id/log",
    { summary: "Read a task's log", reply: z.array(taskLogSchema), whenEmpty: 204 },
    async ({ params }) => {
      const lines = await store.logs(addressOf(params.id));
      return lines.length > 0 ? lines : undefined;
    },
  );
}
