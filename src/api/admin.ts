/** The server itself. Conductor's repair routes are answered too, though here nothing ever needs repair. */
import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { RUN } from "../engine/decide.ts";
import { messageOf } from "../model/errors.ts";
import { payload } from "../model/fields.ts";
import { runIdOf } from "./addresses.ts";
import type { Route } from "./route.ts";
import type { Services } from "./services.ts";

const healthSchema = z.object({
  healthy: z.boolean(),
  faults: z.array(z.string()).describe("What is wrong, also if the server still works"),
});

export function healthRoutes(app: FastifyInstance, { store: { database } }: Services): void {
  const schema = {
    summary: "Say whether the server can work",
    tags: ["Server"],
    response: { 200: healthSchema, 503: healthSchema },
  };
  for (const url of ["/health", "/api/health"]) {
    app.route({
      method: ["GET", "HEAD"],
      url,
      schema,
      async handler(_request, reply): Promise<z.output<typeof healthSchema>> {
        try {
          await database.now();
        } catch (error) {
          reply.code(503).header("Retry-After", "1");
          return { healthy: false, faults: [messageOf(error)] };
        }
        const { hintFault } = database;
        return {
          healthy: true,
          faults: hintFault
            ? [`Wake-ups from other nodes are not arriving, so polling finds their work: ${hintFault}`]
            : [],
        };
      },
    });
  }
}

export function adminRoutes(route: Route, { runtime, store, version }: Services): void {
  const { env, secrets } = runtime.sources.vault;
  const nudge = (id: string): Promise<void> => runtime.send(RUN, runIdOf(id), "nudge", undefined);

  route("GET /version", { summary: "Read the server's version", reply: "text" }, () => version);
  route("GET /admin/config", { summary: "Read the server's version, as JSON", reply: payload }, () => ({ version }));
  route(
    "POST /admin/sweep/requeue/:id",
    { summary: "Let a run take any step that it can", reply: "text" },
    ({ params }) => nudge(params.id).then(() => `true.${params.id}`),
  );
  route(
    "POST /admin/consistency/verifyAndRepair/:id",
    { summary: "The same; the reply says that nothing was broken", reply: "text" },
    ({ params }) => nudge(params.id).then(() => "false"),
  );
  route(
    "GET /admin/queues",
    { summary: "List the events that active handlers listen to", reply: payload },
    async ({ namespace }) => {
      const handlers = (await store.definitions.list(namespace, "eventHandler")).filter(({ active }) => active);
      return Object.fromEntries(handlers.map(({ event }) => [event, event]));
    },
  );
  for (const path of ["GET /queue", "GET /queue/size"] as const) {
    route(
      path,
      {
        summary: "List the broker queues for task updates; Downbeat takes those directly, so it has none",
        reply: payload,
      },
      () => ({}),
    );
  }

  route(
    "GET /environment",
    {
      summary: "List the values behind workflow.env",
      reply: z.array(z.object({ name: z.string(), value: z.string() })),
    },
    () => Array.from(env, ([name, value]) => ({ name, value })),
  );
  route("GET /environment/:name", { summary: "Read one of them", reply: "text" }, ({ params }) => env.get(params.name));
  for (const path of ["GET /secrets", "POST /secrets"] as const) {
    route(
      path,
      {
        summary: "List the names behind workflow.secrets. Their values are never read back",
        reply: z.array(z.string()),
      },
      () => [...secrets.keys()],
    );
  }
  route("GET /secrets/:name/exists", { summary: "Say whether a secret exists", reply: z.boolean() }, ({ params }) =>
    secrets.has(params.name),
  );
}
