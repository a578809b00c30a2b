import { calendarRequestSchema, calendarSchema } from "../model/calendar.ts";
import { DownbeatError } from "../model/errors.ts";
import { name as nameSchema, parse } from "../model/fields.ts";
import { stringifyJson } from "../model/json.ts";
import { pageSchema } from "../model/page.ts";
import { allOf } from "../model/search.ts";
import { calendarFrom } from "../triggers/calendars.ts";
import type { ScheduleHead } from "../triggers/schedules/subject.ts";
import { edit } from "./definitions.ts";
import { type Route, found } from "./route.ts";
import { pageOf, pagingFields } from "./search-query.ts";
import type { Services } from "./services.ts";

const USERS_SHOWN = 10;

async function refuseIfUsed({ store }: Services, namespace: string, name: string): Promise<void> {
  const search = { namespace, where: allOf(), freeText: stringifyJson(name), sort: [], start: 0, size: 2 ** 31 - 1 };
  const users = (await store.searches.subjects<ScheduleHead>("schedules", search)).results
    .filter(({ schedule }) => schedule.excludeCalendars?.includes(name) || schedule.includeCalendars?.includes(name))
    .map(({ schedule }) => schedule.name);
  if (users.length === 0) return;
  throw new DownbeatError(
    "WRONG_STATE",
    `Calendar '${name}' is used by the schedules ${users.slice(0, USERS_SHOWN).join(", ")}`,
  );
}

export function calendarRoutes(route: Route, services: Services): void {
  const { catalog, store } = services;
  route(
    "PUT /calendars/:name",
    { summary: "Create or replace a calendar", body: calendarRequestSchema, reply: calendarSchema },
    async ({ owner, params, body }) => {
      const name = parse(nameSchema, params.name, "name");
      await edit(services, owner, { kind: "calendar", name, body: calendarFrom(name, body) });
      return catalog.find(owner.namespace, "calendar", name);
    },
  );
  route(
    "GET /calendars",
    { summary: "List calendars", query: pagingFields, reply: pageSchema(calendarSchema) },
    async ({ namespace, query }) => pageOf(await store.definitions.list(namespace, "calendar"), query),
  );
  route(
    "GET /calendars/:name",
    { summary: "Read a calendar", reply: calendarSchema },
    async ({ namespace, params: { name } }) => found(await catalog.find(namespace, "calendar", name), "Calendar", name),
  );
  route(
    "DELETE /calendars/:name",
    { summary: "Delete a calendar that no schedule uses" },
    async ({ owner, params: { name } }) => {
      await refuseIfUsed(services, owner.namespace, name);
      await edit(services, owner, { kind: "calendar", name, require: "present" });
    },
  );
}
