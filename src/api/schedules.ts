import { z } from "zod";
import { drive } from "../model/answer.ts";
import { flag, label, name as nameSchema, parse, payload } from "../model/fields.ts";
import { type Page, bulkReplySchema, pageSchema } from "../model/page.ts";
import {
  type ScheduleView,
  runNowRequestSchema,
  scheduleSchema,
  scheduleViewSchema,
  slotRecordSchema,
} from "../model/schedule.ts";
import { type Search, allOf, compare } from "../model/search.ts";
import { type ScheduleHead, scheduleId } from "../triggers/schedules/subject.ts";
import { viewSchedule } from "../triggers/schedules/view.ts";
import { bulkOf, forEach } from "./bulk.ts";
import { type Call, type Route, found, languageOf } from "./route.ts";
import { equalTo, searchFields, searchOf } from "./search-query.ts";
import type { Services } from "./services.ts";

export async function headOf({ store }: Services, namespace: string, name: string): Promise<ScheduleHead> {
  return found(await store.rows.head("schedules", scheduleId(namespace, name)), "Schedule", name).head as ScheduleHead;
}

async function view({ runtime }: Services, call: Pick<Call, "request">, head: ScheduleHead): Promise<ScheduleView> {
  return drive(viewSchedule(head, runtime.clock.now(), languageOf(call)), runtime.sources);
}

export async function findSchedules(
  services: Services,
  call: Pick<Call, "request">,
  search: Search,
): Promise<Page<ScheduleView>> {
  const page = await services.store.searches.subjects<ScheduleHead>("schedules", search);
  return { ...page, results: await Promise.all(page.results.map((head) => view(services, call, head))) };
}

export function scheduleRoutes(route: Route, services: Services): void {
  const { runtime, schedules } = services;
  const pause = (namespace: string, name: string, reason?: string): Promise<void> =>
    runtime.send(schedules, scheduleId(namespace, name), "pause", { reason });
  const resume = (namespace: string, name: string): Promise<void> =>
    runtime.send(schedules, scheduleId(namespace, name), "resume", undefined);

  route(
    "POST /scheduler/schedules",
    { summary: "Create or replace a schedule", body: payload, shownBody: scheduleSchema, reply: scheduleViewSchema },
    async (call) => {
      const { owner, namespace, body } = call;
      const name = parse(nameSchema, body.name, "name");
      const { head } = await runtime.send(schedules, scheduleId(namespace, name), "save", { owner, body });
      return view(services, call, head);
    },
  );
  route(
    "GET /scheduler/schedules",
    { summary: "List all schedules", query: { workflowName: label.optional() }, reply: z.array(scheduleViewSchema) },
    async (call) =>
      (
        await findSchedules(
          services,
          call,
          searchOf(call.namespace, { start: 0, size: 2 ** 31 - 1 }, equalTo(call.query)),
        )
      ).results,
  );
  route(
    "GET /scheduler/schedules/search",
    {
      summary: "Search schedules",
      query: {
        ...searchFields,
        workflowName: label.optional(),
        scheduleName: label.optional().describe("A part of the name"),
        paused: flag.optional(),
      },
      reply: pageSchema(scheduleViewSchema),
    },
    (call) => {
      const { workflowName, scheduleName, paused } = call.query;
      const filters = equalTo({ workflowName, paused: paused === undefined ? undefined : Number(paused) });
      return findSchedules(
        services,
        call,
        searchOf(call.namespace, call.query, allOf(filters, scheduleName && compare("name", "CONTAINS", scheduleName))),
      );
    },
  );
  route("GET /scheduler/schedules/:name", { summary: "Read a schedule", reply: scheduleViewSchema }, async (call) =>
    view(services, call, await headOf(services, call.namespace, call.params.name)),
  );
  route(
    "DELETE /scheduler/schedules/:name",
    { summary: "Delete a schedule and its history. Its runs stay" },
    ({ namespace, params }) => runtime.send(schedules, scheduleId(namespace, params.name), "remove", undefined),
  );

  // Some of Conductor's clients use GET.
  for (const method of ["PUT", "GET"] as const) {
    route(
      `${method} /scheduler/schedules/:name/pause`,
      { summary: "Pause a schedule", query: { reason: z.string().optional() } },
      ({ namespace, params, query }) => pause(namespace, params.name, query.reason),
    );
    route(
      `${method} /scheduler/schedules/:name/resume`,
      { summary: "Resume a schedule from its next slot" },
      ({ namespace, params }) => resume(namespace, params.name),
    );
  }
  for (const [verb, act] of Object.entries({ pause, resume })) {
    route(
      `PUT /scheduler/bulk/${verb}`,
      { summary: `Do the same for many: ${verb}`, body: bulkOf(z.string()), reply: bulkReplySchema },
      ({ namespace, body }) => forEach(body, (name) => act(namespace, name).then(() => name)),
    );
  }
  route(
    "POST /scheduler/schedules/:name/run",
    { summary: "Fire a schedule now, under its overlap policy", body: runNowRequestSchema, reply: slotRecordSchema },
    ({ namespace, params, body }) => runtime.send(schedules, scheduleId(namespace, params.name), "runNow", body),
  );
}
