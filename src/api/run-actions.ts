/** What an operator can do to a run, or to many. */
import { z } from "zod";
import { RUN } from "../engine/decide.ts";
import { emptyPayload, flag, lenient, payload, strict } from "../model/fields.ts";
import { parseTaskId } from "../model/ids.ts";
import { LIMITS } from "../model/limits.ts";
import { bulkReplySchema } from "../model/page.ts";
import { fixRequestFields, rerunRequestSchema } from "../model/requests.ts";
import { runViewSchema } from "../model/run.ts";
import { runIdOf } from "./addresses.ts";
import { bulkOf, forEach } from "./bulk.ts";
import type { Route } from "./route.ts";
import { readRun } from "./runs.ts";
import type { Services } from "./services.ts";

interface Action<Query> {
  summary: string;
  query?: Query;
  whenEmpty?: 204;
}

/** A task to rerun from may be one of a sub-workflow, whose reopening then reopens its ancestors. */
async function runOfTask({ reader }: Services, namespace: string, id: string, taskId = ""): Promise<string> {
  const inner = parseTaskId(taskId)?.runId;
  let at = inner;
  for (let depth = 0; at && at !== id && depth <= LIMITS.runDepth; depth++) {
    at = await reader.glance(namespace, at, function* ({ head }) {
      return head.parent?.id;
    });
  }
  return inner && at === id ? inner : id;
}

export function runActionRoutes(route: Route, services: Services): void {
  const { runtime } = services;
  const reason = z.string().optional();

  /** An action has a route for one run and a route for many. */
  function both<Query extends z.ZodRawShape = {}>(
    one: `${"PUT" | "POST" | "DELETE"} /workflow/:id${string}`,
    bulk: `${"PUT" | "POST" | "DELETE"} /workflow/bulk/${string}`,
    spec: Action<Query>,
    act: (id: string, query: z.output<z.ZodObject<Query>>) => Promise<unknown>,
  ): void {
    route(one as "PUT /workflow/:id", spec, ({ params, query }) => act(runIdOf(params.id), query));
    route(
      bulk,
      { summary: `${spec.summary}, for many`, query: spec.query, body: bulkOf(z.string()), reply: bulkReplySchema },
      ({ body, query }) => forEach(body, (id) => act(runIdOf(id), query).then(() => id)),
    );
  }

  both("PUT /workflow/:id/pause", "PUT /workflow/bulk/pause", { summary: "Pause a run" }, (id) =>
    runtime.send(RUN, id, "pause", undefined),
  );
  both("PUT /workflow/:id/resume", "PUT /workflow/bulk/resume", { summary: "Resume a run" }, (id) =>
    runtime.send(RUN, id, "resume", undefined),
  );
  both(
    "DELETE /workflow/:id",
    "POST /workflow/bulk/terminate",
    { summary: "Terminate a run", query: { reason } },
    (id, query) => runtime.send(RUN, id, "terminate", query),
  );
  both(
    "POST /workflow/:id/retry",
    "POST /workflow/bulk/retry",
    {
      summary: "Retry the failed tasks of a run",
      query: { resumeSubworkflowTasks: flag.default(false) },
      whenEmpty: 204,
    },
    (id, query) => runtime.send(RUN, id, "retry", { resumeChildren: query.resumeSubworkflowTasks }),
  );
  both(
    "POST /workflow/:id/restart",
    "POST /workflow/bulk/restart",
    { summary: "Begin an ended run again", query: { useLatestDefinitions: flag.default(false) }, whenEmpty: 204 },
    (id, query) => runtime.send(RUN, id, "restart", { useLatest: query.useLatestDefinitions }),
  );
  both(
    "DELETE /workflow/:id/remove",
    "DELETE /workflow/bulk/remove",
    {
      summary: "Delete an ended run",
      query: { archiveWorkflow: flag.default(true).describe("If false, a live run is deleted too") },
    },
    (id, query) => runtime.send(RUN, id, "remove", { force: !query.archiveWorkflow }),
  );
  both(
    "DELETE /workflow/:id/terminate-remove",
    "DELETE /workflow/bulk/terminate-remove",
    { summary: "Terminate and delete a run", query: { reason } },
    (id, query) => runtime.send(RUN, id, "remove", { ...query, force: true }),
  );

  route(
    "POST /workflow/:id/rerun",
    { summary: "Begin an ended run again from one of its tasks", body: rerunRequestSchema, reply: "text" },
    async ({ namespace, params, body }) => {
      await runtime.send(
        RUN,
        await runOfTask(services, namespace, runIdOf(params.id), body.reRunFromTaskId),
        "rerun",
        body,
      );
      return params.id;
    },
  );
  route(
    "POST /workflow/:id/fix",
    {
      summary: "Retry a failed run with edited input or another version, keeping finished work",
      body: strict(fixRequestFields),
      whenEmpty: 204,
    },
    ({ params, body }) => runtime.send(RUN, runIdOf(params.id), "fix", body),
  );
  route(
    "PUT /workflow/:id/skiptask/:ref",
    {
      summary: "Skip a task that has not started",
      body: lenient({ taskInput: emptyPayload, taskOutput: emptyPayload }),
    },
    ({ params: { id, ref }, body }) =>
      runtime.send(RUN, runIdOf(id), "skip", { ref, input: body.taskInput, output: body.taskOutput }),
  );
  route(
    "POST /workflow/:id/resetcallbacks",
    { summary: "Make a run's delayed tasks due now", whenEmpty: 204 },
    ({ params }) => runtime.send(RUN, runIdOf(params.id), "resetCallbacks", undefined),
  );
  route(
    "POST /workflow/:id/variables",
    { summary: "Merge values into a run's variables", body: payload, reply: runViewSchema },
    async ({ namespace, params, body }) => {
      await runtime.send(RUN, runIdOf(params.id), "setVariables", { values: body });
      return readRun(services, namespace, params.id);
    },
  );
  route(
    "PUT /workflow/decide/:id",
    { summary: "Let a run take any step that it can; it never needs this" },
    ({ params }) => runtime.send(RUN, runIdOf(params.id), "nudge", undefined),
  );
}
