import { beforeAll, describe, expect, it } from "vitest";
import { dialects } from "../support/databases.ts";
import { useServer } from "../support/server.ts";
import { noop, simple, wait } from "../support/tasks.ts";

describe.each(dialects())("search on %s", (dialect) => {
  const api = useServer({}, dialect);
  const ids: Record<string, string> = {};
  const search = (query: Record<string, string>, route = "/workflow/search") =>
    api.call(`GET ${route}?${new URLSearchParams({ sort: "correlationId:ASC", ...query })}`);
  const found = async (query: Record<string, string>, route?: string) =>
    (await search(query, route)).body.results.map((run) => run.correlationId).join("");

  beforeAll(async () => {
    const runs = {
      a: ["order", [noop("n")]],
      b: ["order", [wait("w")]],
      c: ["salt and pepper", [simple("grind")]],
      d: ["订单 50%", [noop("n")]],
      e: ["Order", [noop("n")]],
    } as const;
    for (const [correlationId, [name, tasks]] of Object.entries(runs)) {
      ids[correlationId] = await api.ok("POST /workflow", {
        name,
        correlationId,
        input: { note: `note_${correlationId} 广州` },
        workflowDef: { name, tasks },
      });
    }
    await api.ok(`PUT /workflow/${ids.b}/pause`);
  });

  it.for([
    ["workflowType=order", "ab"],
    [`workflowType = "order" AND status='PAUSED'`, "b"],
    ["workflowType IN (order, Order) AND status IN (COMPLETED)", "ae"],
    ["status=RUNNING OR workflowType=order AND status=COMPLETED", "ac"],
    ["(status=RUNNING OR workflowType=order) AND status != COMPLETED", "bc"],
    ["workflowType=salt and pepper and status=RUNNING", "c"],
    ["workflowType=订单 50%", "d"],
    ["workflowType=ord*", "ab"],
    ["workflowType STARTS_WITH 订", "d"],
    ["status NOT IN (COMPLETED) AND startTime BETWEEN 1 AND 99999999999999", "bc"],
    ["endTime IS NULL AND startTime>1700000000000", "bc"],
    [`workflowType="x' OR 1=1 --"`, ""],
  ])("%s", async ([query, expected]) => expect(await found({ query: query! })).toBe(expected));

  it.for([
    ["workflowTyp=order", "did you mean 'workflowType'"],
    ["startTime>yesterday", "takes a whole number"],
    ["status IN (A", "expected ')'"],
    [`status="A`, "both its quotes"],
    ["order", "a clause such as"],
    ["(".repeat(5000), "nested"],
  ])("refuses %s", async ([query, message]) => {
    expect((await search({ query: query! })).body).toMatchObject({
      status: 400,
      message: expect.stringContaining(message!),
    });
  });

  it("finds free text in inputs, and takes it literally", async () => {
    expect(await found({ freeText: "NOTE_C 广州" })).toBe("c");
    expect(await found({ freeText: "%" })).toBe("d");
    expect(await found({ freeText: "*" })).toBe("abcde");
  });

  it("pages and sorts, with summaries in Conductor's shape", async () => {
    const { body } = await search({ sort: "correlationId:DESC", start: "1", size: "2" });
    expect(body).toMatchObject({
      totalHits: 5,
      results: [{ correlationId: "d", input: '{"note":"note_d 广州"}' }, { correlationId: "c" }],
    });
    expect(body.results[0].startTime).toMatch(/^\d{4}-.*\.\d{3}Z$/);
  });

  it("finds tasks, runs by their tasks, running runs and correlated ones", async () => {
    expect(await found({ query: "taskType=grind" }, "/tasks/search")).toBe("c");
    expect(await found({ query: "taskType=NOOP" }, "/workflow/search-by-tasks-v2")).toBe("ade");
    expect(await api.ok("GET /workflow/running/salt and pepper")).toEqual([ids.c]);
    expect(await api.ok("GET /workflow/order/correlated/a")).toEqual([]);
    expect(await api.ok("POST /workflow/order/correlated?includeClosed=true", ["a", "z"])).toMatchObject({
      a: [{ workflowId: ids.a }],
      z: [],
    });
  });
});
