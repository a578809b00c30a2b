import { z } from "zod";
import type { Edit } from "../engine/catalog.ts";
import { subjectId } from "../engine/subject.ts";
import type { Problem } from "../model/errors.ts";
import { type EventHandler, eventHandlerSchema } from "../model/event-handler.ts";
import { flag, parse } from "../model/fields.ts";
import type { Json } from "../model/json.ts";
import type { InboxHead } from "../triggers/inbox.ts";
import { checkEventHandler, edit } from "./definitions.ts";
import { type Route, found, sendWarnings } from "./route.ts";
import type { Services } from "./services.ts";

export function eventHandlerRoutes(route: Route, services: Services): void {
  const { store } = services;
  async function list(namespace: string, keeps: (handler: EventHandler) => boolean = () => true): Promise<object[]> {
    const handlers = (await store.definitions.list(namespace, "eventHandler")).filter(keeps);
    return Promise.all(
      handlers.map(async (handler) => {
        const inbox = await store.rows.head("inboxes", subjectId("inbox", namespace, handler.name));
        const problems = (inbox?.head as InboxHead | undefined)?.problems;
        return problems?.length ? { ...handler, recentProblems: problems } : handler;
      }),
    );
  }

  for (const [path, summary, require] of [
    ["POST /event", "Create an event handler", "absent"],
    ["PUT /event", "Replace an event handler", "present"],
  ] as const) {
    route(path, { summary, body: z.custom<Json>(), shownBody: eventHandlerSchema }, async ({ owner, body, reply }) => {
      // Conductor's JavaScript SDK sends a list, even of one handler.
      const handlers = Array.isArray(body)
        ? parse(z.array(eventHandlerSchema), body)
        : [parse(eventHandlerSchema, body)];
      const warnings: Problem[] = [];
      for (const handler of handlers) warnings.push(...(await checkEventHandler(services, handler)));
      await edit(
        services,
        owner,
        ...handlers.map((one): Edit => ({ kind: "eventHandler", name: one.name, body: one, require })),
      );
      sendWarnings(reply, warnings);
    });
  }
  route(
    "GET /event",
    { summary: "List event handlers, with the recentProblems of each", reply: z.array(eventHandlerSchema) },
    ({ namespace }) => list(namespace),
  );
  route(
    "GET /event/:name",
    {
      summary: "List the handlers of the event of this name",
      query: { activeOnly: flag.default(true) },
      reply: z.array(eventHandlerSchema),
    },
    ({ namespace, params, query }) =>
      list(namespace, ({ event, active }) => event === params.name && (active || !query.activeOnly)),
  );
  route(
    "GET /event/handler/:name",
    { summary: "Read the handler of this name", reply: eventHandlerSchema },
    async ({ namespace, params }) =>
      found((await list(namespace, ({ name }) => name === params.name))[0], "Event handler", params.name),
  );
  route("DELETE /event/:name", { summary: "Delete the handler of this name" }, ({ owner, params: { name } }) =>
    edit(services, owner, { kind: "eventHandler", name, require: "present" }),
  );
}
