/** Serves the web console: its files, and its page at every address that the browser's router may own. */
import { fileURLToPath } from "node:url";
import fastifyStatic from "@fastify/static";
import type { FastifyInstance } from "fastify";

// The same folder whether this file runs from src/api or dist/api.
const ROOT = fileURLToPath(new URL("../../dist/console/", import.meta.url));
const SERVER_PATH = /^\/(?:(?:api|health|metrics|openapi\.json)(?:[/?]|$)|swagger-ui)/;
const CONDUCTOR_PAGES = { "/taskDef": "/task-definitions", "/workflowDef": "/workflows" };

const POLICY = [
  "default-src 'none'",
  ...["script", "style", "img", "font", "connect"].map((kind) => `${kind}-src 'self'`),
  ...["base-uri", "form-action", "frame-ancestors"].map((directive) => `${directive} 'none'`),
].join("; ");

export async function consoleRoutes(app: FastifyInstance): Promise<void> {
  const hidden = { schema: { hide: true } };
  app.addHook("onRequest", async (_request, reply) => {
    void reply.headers({ "content-security-policy": POLICY, "x-content-type-options": "nosniff" });
  });

  // An asset's name holds a hash of its content.
  await app.register(fastifyStatic, { root: `${ROOT}assets`, prefix: "/assets/", maxAge: "1y", immutable: true });

  for (const [old, page] of Object.entries(CONDUCTOR_PAGES)) {
    for (const list of [old, `${old}s`]) app.get(list, hidden, (_request, reply) => reply.redirect(page));
    app.get<{ Params: { name: string; version?: string } }>(`${old}/:name/:version?`, hidden, ({ params }, reply) => {
      const query = params.version ? `?version=${encodeURIComponent(params.version)}` : "";
      return reply.redirect(`${page}/${encodeURIComponent(params.name)}${query}`);
    });
  }

  app.get("/*", hidden, (request, reply) =>
    SERVER_PATH.test(request.url)
      ? reply.callNotFound()
      : reply.header("cache-control", "no-cache").sendFile("index.html", ROOT, { cacheControl: false }),
  );
}
