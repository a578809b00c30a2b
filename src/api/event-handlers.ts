import { z } from "zod";
import { subjectId } from "../engine/subject.ts";
import { type EventHandler, eventHandlerSchema } from "../model/event-handler.ts";
import { flag } from "../model/fields.ts";
import type { InboxHead } from "../triggers/inbox.ts";
import { checkEventHandler, edit } from "./definitions.ts";
import { type Route, sendWarnings } from "./route.ts";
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
    route(path, { summary, body: eventHandlerSchema }, async ({ owner, body, reply }) => {
      const warnings = await checkEventHandler(services, body);
      await edit(services, owner, { kind: "eventHandler", name: body.name, body, require });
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
  route("DELETE /event/:name", { summary: "Delete the handler of this name" }, ({ owner, params: { name } }) =>
    edit(services, owner, { kind: "eventHandler", name, require: "present" }),
  );
}
