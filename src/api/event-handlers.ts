import { z } from "zod";
import type { Edit } from "../engine/catalog.ts";
import { subjectId } from "../engine/subject.ts";
import type { Problem } from "../model/errors.ts";
import { type EventHandler, eventHandlerSchema } from "../model/event-handler.ts";
import { flag, parse } from "../model/fields.ts";
import type { Json } from "../model/json.ts";
import type { Scope } from "../model/owner.ts";
import type { InboxHead } from "../triggers/inbox.ts";
import { checkEventHandler, edit, listWithin } from "./definitions.ts";
import { type Route, found, sendWarnings } from "./route.ts";
import type { Services } from "./services.ts";

export function eventHandlerRoutes(route: Route, services: Services): void {
  const { store } = services;
  async function list(scope: Scope, keeps: (handler: EventHandler) => boolean = () => true): Promise<object[]> {
    const handlers = (await listWithin(services, scope, "eventHandler")).filter(keeps);
    return Promise.all(
      handlers.map(async (handler) => {
        const inbox = await store.rows.head("inboxes", subjectId("inbox", scope.namespace, handler.name));
        const head = inbox?.head as InboxHead | undefined;
        // An inbox outlives its handler, whose name may since have gone to another group.
        const problems = head?.group === handler.group ? head?.problems : undefined;
        return problems?.length ? { ...handler, recentProblems: problems } : handler;
      }),
    );
  }

  for (const [path, summary, require] of [
    ["POST /event", "Create an event handler", "absent"],
    ["PUT /event", "Replace an event handler", "present"],
  ] as const) {
    route(path, { summary, needs: "define", body: z.custom<Json>(), shownBody: eventHandlerSchema }, async (call) => {
      const { body, reply } = call;
      // Conductor's JavaScript SDK sends a list, even of one handler.
      const handlers = Array.isArray(body)
        ? parse(z.array(eventHandlerSchema), body)
        : [parse(eventHandlerSchema, body)];
      const warnings: Problem[] = [];
      for (const handler of handlers) warnings.push(...(await checkEventHandler(services, handler)));
      await edit(
        services,
        call,
        handlers.map((one): Edit => ({ kind: "eventHandler", name: one.name, body: one, require })),
      );
      sendWarnings(reply, warnings);
    });
  }
  route(
    "GET /event",
    {
      summary: "List event handlers, with the recentProblems of each",
      needs: "view",
      reply: z.array(eventHandlerSchema),
    },
    ({ scope }) => list(scope),
  );
  route(
    "GET /event/:name",
    {
      summary: "List the handlers of the event of this name",
      needs: "view",
      query: { activeOnly: flag.default(true) },
      reply: z.array(eventHandlerSchema),
    },
    ({ scope, params, query }) =>
      list(scope, ({ event, active }) => event === params.name && (active || !query.activeOnly)),
  );
  route(
    "GET /event/handler/:name",
    { summary: "Read the handler of this name", needs: "view", reply: eventHandlerSchema },
    async ({ scope, params }) =>
      found((await list(scope, ({ name }) => name === params.name))[0], "Event handler", params.name),
  );
  route("DELETE /event/:name", { summary: "Delete the handler of this name", needs: "define" }, (call) =>
    edit(services, call, [{ kind: "eventHandler", name: call.params.name, require: "present" }]),
  );
}
