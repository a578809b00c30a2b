/** Starting and reading runs. */
import { z } from "zod";
import { RUN } from "../engine/decide.ts";
import { explain } from "../engine/explain.ts";
import type { Start } from "../engine/starting.ts";
import { readTasks, viewRun } from "../engine/views.ts";
import { flag, integer, label, parse, payload } from "../model/fields.ts";
import { LIMITS } from "../model/limits.ts";
import { bulkReplySchema, pageSchema } from "../model/page.ts";
import { startRequestSchema } from "../model/requests.ts";
import { type RunView, explanationSchema, runViewSchema, taskStatusSchema, taskViewSchema } from "../model/run.ts";
import { bulkOf, forEach } from "./bulk.ts";
import { type Route, languageOf, many } from "./route.ts";
import { pageOf } from "./search-query.ts";
import type { Services } from "./services.ts";

export function startRun({ runtime }: Services, start: Start): Promise<string> {
  return runtime.send(RUN, runtime.newId(), "start", start, { isFirst: true });
}

export function readRun({ reader }: Services, namespace: string, id: string, includeTasks = true): Promise<RunView> {
  return reader.read(namespace, id, (run) => viewRun(run, includeTasks));
}

export function runRoutes(route: Route, services: Services): void {
  const { reader, runtime } = services;
  const withTasks = { includeTasks: flag.default(true) };

  route(
    "POST /workflow",
    { summary: "Start a run; the reply is its id", body: startRequestSchema, reply: "text" },
    ({ owner, body }) => startRun(services, { owner, request: body }),
  );
  route(
    "POST /workflow/:name",
    {
      summary: "Start a run with the body as its input",
      query: { version: integer(0).optional(), correlationId: label.optional(), priority: integer(0, 99).optional() },
      body: payload,
      reply: "text",
    },
    ({ owner, params, query, body }) =>
      startRun(services, { owner, request: parse(startRequestSchema, { ...query, ...params, input: body }) }),
  );

  route(
    "GET /workflow/:id",
    { summary: "Read a run", query: withTasks, reply: runViewSchema },
    ({ namespace, params, query }) => readRun(services, namespace, params.id, query.includeTasks),
  );
  route(
    "POST /workflow/bulk/search",
    { summary: "Read many runs", query: withTasks, body: bulkOf(z.string()), reply: bulkReplySchema },
    ({ namespace, query, body }) => forEach(body, (id) => readRun(services, namespace, id, query.includeTasks)),
  );
  route(
    "GET /workflow/:id/status",
    {
      summary: "Read a run's status",
      query: { includeOutput: flag.default(false), includeVariables: flag.default(false) },
      reply: runViewSchema
        .pick({ workflowId: true, correlationId: true, status: true, output: true, variables: true })
        .partial({ output: true, variables: true }),
    },
    ({ namespace, params, query: { includeOutput, includeVariables } }) =>
      reader.read(namespace, params.id, function* (run) {
        const { correlationId, status } = run.head;
        const view = includeOutput || includeVariables ? yield* viewRun(run, false) : undefined;
        const [output, variables] = [
          includeOutput ? view?.output : undefined,
          includeVariables ? view?.variables : undefined,
        ];
        return { workflowId: run.id, correlationId, status, output, variables };
      }),
  );
  route(
    "GET /workflow/:id/tasks",
    {
      summary: "Read a page of a run's tasks",
      query: {
        start: integer(0).default(0),
        count: integer(0, LIMITS.pageSize).default(15),
        status: many(taskStatusSchema),
      },
      reply: pageSchema(taskViewSchema),
    },
    ({ namespace, params, query: { start, count, status } }) =>
      reader.read(namespace, params.id, function* (run) {
        const tasks = (yield* run.tasks.all()).filter((task) => status.length === 0 || status.includes(task.status));
        const page = pageOf(tasks, { start, size: count });
        return { ...page, results: yield* readTasks(run, page.results) };
      }),
  );
  route(
    "GET /workflow/:id/explain",
    { summary: "Say what a run and each of its open tasks wait for", reply: explanationSchema },
    (call) => reader.read(call.namespace, call.params.id, (run) => explain(run, languageOf(call), runtime.clock.now())),
  );
}
