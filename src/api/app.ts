import swagger from "@fastify/swagger";
import swaggerUi from "@fastify/swagger-ui";
import Fastify, { type FastifyInstance } from "fastify";
import { jsonSchemaTransform, jsonSchemaTransformObject } from "fastify-type-provider-zod";
import { LIMITS } from "../model/limits.ts";
import { adminRoutes, healthRoutes } from "./admin.ts";
import { applyRoutes } from "./apply.ts";
import { backfillRoutes } from "./backfills.ts";
import { blockingRoutes } from "./blocking.ts";
import { calendarRoutes } from "./calendars.ts";
import { consoleRoutes } from "./console.ts";
import { delayedRoutes } from "./delayed.ts";
import { errorHandler, noRoute } from "./errors.ts";
import { eventHandlerRoutes } from "./event-handlers.ts";
import { guard } from "./guard.ts";
import { outlineRoutes } from "./outlines.ts";
import { overviewRoutes } from "./overview.ts";
import { queueRoutes } from "./queues.ts";
import { type Route, routesOn } from "./route.ts";
import { runActionRoutes } from "./run-actions.ts";
import { runRoutes } from "./runs.ts";
import { schedulerRoutes } from "./scheduler.ts";
import { scheduleRoutes } from "./schedules.ts";
import { searchRoutes } from "./searches.ts";
import type { Services } from "./services.ts";
import { taskDefRoutes } from "./task-defs.ts";
import { taskUpdateRoutes } from "./task-updates.ts";
import { taskRoutes } from "./tasks.ts";
import { workflowRoutes } from "./workflows.ts";

/** A name of the greatest length, with every character percent-encoded. */
const MAX_PARAM_LENGTH = LIMITS.nameCharacters * 9;

const RESOURCES: Record<string, ((route: Route, services: Services) => void)[]> = {
  Definitions: [workflowRoutes, taskDefRoutes, applyRoutes],
  Runs: [runRoutes, outlineRoutes, runActionRoutes, blockingRoutes, searchRoutes],
  Tasks: [taskRoutes, taskUpdateRoutes, queueRoutes],
  Schedules: [scheduleRoutes, schedulerRoutes, backfillRoutes],
  Calendars: [calendarRoutes],
  "Delayed starts": [delayedRoutes],
  "Event handlers": [eventHandlerRoutes],
  Server: [overviewRoutes, adminRoutes],
};

async function addDocs(app: FastifyInstance, version: string): Promise<void> {
  await app.register(swagger, {
    openapi: { openapi: "3.1.0", info: { title: "Downbeat", version } },
    transform: jsonSchemaTransform,
    transformObject: jsonSchemaTransformObject,
  });
  await app.register(swaggerUi, {
    routePrefix: "/swagger-ui",
    uiConfig: { docExpansion: "none" },
    validatorUrl: false,
  });
  const hidden = { schema: { hide: true } };
  app.get("/swagger-ui.html", hidden, (_request, reply) => reply.redirect("/swagger-ui/"));
  app.get("/openapi.json", hidden, () => app.swagger());
}

export async function createApp(services: Services): Promise<FastifyInstance> {
  const onError = errorHandler(services.log);
  const app = Fastify({
    bodyLimit: LIMITS.bodyBytes,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: MAX_PARAM_LENGTH },
    // Some of Conductor's GET routes change things, which HEAD must not.
    exposeHeadRoutes: false,
    // A worker's last results are still welcome while the server stops.
    return503OnClosing: false,
    frameworkErrors: onError,
  });
  // Routes check and write their own JSON, which keeps every digit. Their schemas here only make the document.
  app.setValidatorCompiler(() => () => true);
  app.setSerializerCompiler(() => (data) => JSON.stringify(data));
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  app.setErrorHandler(onError);
  app.setNotFoundHandler(noRoute);
  const refusalOf = guard(services.allowedHosts);
  app.addHook("onRequest", (request, _reply, done) => done(refusalOf(request)));

  await addDocs(app, services.version);
  for (const [tag, resources] of Object.entries(RESOURCES)) {
    if (tag === "Schedules" && !services.hasScheduler) continue;
    for (const declare of resources) declare(routesOn(app, tag), services);
  }
  healthRoutes(app, services);
  await app.register(consoleRoutes);
  return app;
}
