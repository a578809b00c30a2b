/** What holds for every route: who may call, how bad input is answered, and the document that describes them. */
import { request } from "undici";
import { describe, expect, it } from "vitest";
import { useServer } from "../support/server.ts";
import { noop, wait } from "../support/tasks.ts";

const api = useServer({ allowedHost: ["jobs.example"] });

describe("the guard", () => {
  async function status(headers: Record<string, string>, path = "/api/version") {
    const { statusCode, body } = await request(api.url + path, { headers });
    await body.dump();
    return statusCode;
  }

  it.for(["localhost:8080", "127.0.0.1", "[::1]:1", "JOBS.example:443"])("admits the Host %s", async (host) =>
    expect(await status({ host })).toBe(200),
  );
  it.for(["rebound.example", "localhost.example", "127.0.0.1.example:80"])("refuses the Host %s", async (host) =>
    expect(await status({ host })).toBe(403),
  );

  it("refuses a request from another site's page, but not a link to the console", async () => {
    expect(await status({ origin: api.url, "sec-fetch-site": "same-origin" })).toBe(200);
    expect(await status({ origin: "https://jobs.example" })).toBe(200);
    for (const origin of ["https://other.example", "http://127.0.0.1:1", "null"])
      expect(await status({ origin })).toBe(403);
    const link = { "sec-fetch-site": "cross-site", "sec-fetch-dest": "document" };
    expect(await status(link, "/api/scheduler/admin/pause")).toBe(403);
    expect(await status(link, "/%61pi/scheduler/admin/pause")).toBe(403);
    expect(await status(link, "/runs")).toBe(200);
  });
});

describe("bad input", () => {
  const start = (more: object) => ({ name: "bad", workflowDef: { name: "bad", tasks: [noop("a")] }, ...more });

  it.for<[string, string, unknown, number, string]>([
    ["JSON that a shell has eaten", "POST /workflow", "{name:weather}", 400, "quoting"],
    ["bytes that are not UTF-8", "POST /workflow", Buffer.from('{"name":"\xb9\xe3"}', "latin1"), 400, "UTF-8"],
    ["no body", "POST /workflow", "", 400, "name: is required"],
    ["a number out of range", "POST /workflow", start({ priority: 100 }), 400, "priority"],
    ["an unknown enum value", "POST /workflow", start({ idempotencyStrategy: "NEVER" }), 400, "RETURN_EXISTING"],
    ["NUL in a name", "POST /workflow", start({ correlationId: "a\0" }), 400, "correlationId"],
    [
      "an input in external storage",
      "POST /workflow",
      start({ externalInputPayloadStoragePath: "a.json" }),
      400,
      "no external payload storage",
    ],
    [
      "an output in external storage",
      "POST /tasks",
      { workflowInstanceId: "a", taskId: "b", status: "COMPLETED", externalOutputPayloadStoragePath: "a.json" },
      400,
      "no external payload storage",
    ],
    ["endless nesting", "POST /workflow", "[".repeat(1_000_000), 413, "nested"],
    ["an input past the limit", "POST /workflow", start({ input: { text: "x".repeat(11 * 2 ** 20) } }), 413, "limit"],
    [
      "timeouts out of order",
      "POST /metadata/taskdefs",
      [{ name: "t", timeoutSeconds: 300 }],
      400,
      "[0].responseTimeoutSeconds",
    ],
    ["a query that is no number", "GET /workflow/search?size=many", undefined, 400, "size"],
    ["a broken escape in the path", "GET /workflow/%E4%", undefined, 400, "url"],
    ["an id that is none", "PUT /workflow/gate:x/pause", undefined, 404, "gate:x"],
    ["an unknown route", "POST /prompts", {}, 404, "/api/prompts"],
    ["the wrong method", "GET /workflow/bulk/pause", undefined, 405, "takes PUT"],
  ])("%s gets a 4xx that names the cause, and changes nothing", async ([, route, body, status, message]) => {
    const reply = await api.call(route, body);
    expect(reply.body).toMatchObject({
      status,
      message: expect.stringContaining(message),
      code: expect.any(String),
      retryable: false,
    });
    expect([reply.status, (await api.ok("GET /workflow/search?query=workflowType=bad")).totalHits]).toEqual([
      status,
      0,
    ]);
  });

  it("is not what clients really send: a form's label, a BOM, an empty JSON body, nulls and unknown fields", async () => {
    const body = { name: "ok", version: null, input: null, later: 1, workflowDef: { name: "ok", tasks: [wait("w")] } };
    const { text: id } = await api.call("POST /workflow", `\uFEFF${JSON.stringify(body)}`, {
      "content-type": "application/x-www-form-urlencoded",
    });
    expect((await api.call(`PUT /workflow/${id}/pause`, "")).status).toBe(200);
    expect((await api.run(id)).status).toBe("PAUSED");
  });
});

it("describes its routes in OpenAPI, at Conductor's address too", async () => {
  const text = await (await fetch(`${api.url}/openapi.json`)).text();
  const { paths, components } = JSON.parse(text);
  expect(paths["/api/tasks/poll/batch/{type}"].get.parameters.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["type", "count", "workerid"]),
  );
  expect(paths["/api/workflow"].post.responses[200].content).toHaveProperty(["text/plain"]);
  const references = Array.from(text.matchAll(/"\$ref":"([^"]+)"/g), ([, target]) =>
    target!.replace("#/components/schemas/", ""),
  );
  expect(references).toContain("StartWorkflowRequestInput");
  expect(references.filter((name) => !components.schemas[name])).toEqual([]);
  expect(await (await fetch(`${api.url}/swagger-ui.html`)).text()).toContain("swagger-ui-bundle.js");
});
