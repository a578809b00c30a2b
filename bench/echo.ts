/** The bare JSON echo against which the server is measured. It runs as a process of its own. */
import Fastify from "fastify";

const app = Fastify().post("/api/echo", ({ body }) => body);
process.send?.(await app.listen({ host: "127.0.0.1", port: 0 }));
process.on("disconnect", () => process.exit());
