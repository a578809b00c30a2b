import { pageSchema } from "../model/page.ts";
import { backfillRequestSchema, backfillSchema } from "../model/schedule.ts";
import { findBackfill } from "../triggers/schedules/backfills.ts";
import { scheduleId } from "../triggers/schedules/subject.ts";
import type { Route } from "./route.ts";
import { headOf } from "./schedules.ts";
import { pageOf, pagingFields } from "./search-query.ts";
import type { Services } from "./services.ts";

export function backfillRoutes(route: Route, services: Services): void {
  const { schedules } = services;
  route(
    "POST /scheduler/schedules/:name/backfills",
    {
      summary: "Run a schedule's slots of a past range",
      needs: "operate",
      body: backfillRequestSchema,
      reply: backfillSchema,
    },
    ({ send, namespace, params, body }) => send(schedules, scheduleId(namespace, params.name), "startBackfill", body),
  );
  route(
    "GET /scheduler/schedules/:name/backfills",
    {
      summary: "List a schedule's latest backfills",
      needs: "view",
      query: pagingFields,
      reply: pageSchema(backfillSchema),
    },
    async ({ scope, params, query }) => pageOf((await headOf(services, scope, params.name)).backfills, query),
  );
  route(
    "GET /scheduler/schedules/:name/backfills/:id",
    { summary: "Read a backfill's progress", needs: "view", reply: backfillSchema },
    async ({ scope, params }) => findBackfill(await headOf(services, scope, params.name), params.id),
  );
  route(
    "POST /scheduler/schedules/:name/backfills/:id/cancel",
    { summary: "Start no further slot of a backfill", needs: "operate", reply: backfillSchema },
    ({ send, namespace, params: { name, id } }) =>
      send(schedules, scheduleId(namespace, name), "cancelBackfill", { id }),
  );
}
