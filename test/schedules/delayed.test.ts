import { expect, test } from "vitest";
import { at, useTimelines } from "./timeline.ts";

const newServer = useTimelines();
const startWorkflowRequest = { name: "quick", input: { order: 42 } };
const runCount = async (server) => (await server.client.runs.search()).totalHits;

test("starts one run when it is due and no earlier, across a restart and under the global pause", async () => {
  const server = await newServer();
  const set = await server.client.delayed.set("订单/42", { after: "30m", startWorkflowRequest });
  expect(set).toMatchObject({ key: "订单/42", at: at("00:30"), status: "PENDING" });
  await server.close();
  await server.open();
  await server.client.schedules.pauseAll();
  await server.passTo("00:29:59.999");
  expect(await runCount(server)).toBe(0);
  await server.passTo("02:00");
  const { status, workflowId } = await server.client.delayed.get("订单/42");
  expect([status, await runCount(server)]).toEqual(["STARTED", 1]);
  expect(await server.run(workflowId)).toMatchObject({ startTime: at("00:30"), input: { order: 42 } });
});

test("a second PUT moves it, either way; once it has fired, makes a new one", async () => {
  const server = await newServer();
  const { delayed } = server.client;
  for (const time of ["01:00", "03:00", "02:00"]) await delayed.set("k", { at: at(time), startWorkflowRequest });
  await server.passTo("04:00");
  expect((await delayed.set("k", { after: "1h", startWorkflowRequest })).workflowId).toBeUndefined();
  await server.passTo("06:00");
  const { results } = await server.client.runs.search();
  expect(results.map(({ startTime }) => new Date(startTime).getTime())).toEqual([at("05:00"), at("02:00")]);
});

test("a cancel says whether it came in time, for seven days", async () => {
  const server = await newServer();
  const { delayed } = server.client;
  for (const key of ["paid", "unpaid"]) await delayed.set(key, { after: "1h", startWorkflowRequest });
  expect(await delayed.cancel("paid")).toEqual({ cancelled: true });
  expect(await delayed.cancel("paid")).toEqual({ cancelled: false });
  await server.passTo("03-08 00:59");
  const { results } = await server.client.runs.search();
  expect(results).toHaveLength(1);
  expect(await delayed.cancel("unpaid")).toEqual({ cancelled: false, workflowId: results[0]?.workflowId });
  await server.passTo("03-08 01:00");
  expect(await server.refusal(404, "GET /delayed/unpaid")).toBe("Delayed start 'unpaid' not found");
});

test("a time in the past fires at once; a start that fails keeps its reason", async () => {
  const server = await newServer();
  const { delayed, workflows } = server.client;
  await delayed.set("past", { at: at("01-01 00:00"), startWorkflowRequest });
  await delayed.set("orphan", { after: "1m", startWorkflowRequest: { name: "slow" } });
  await workflows.delete("slow", 1);
  await server.passTo("00:01");
  expect((await delayed.list()).results).toMatchObject([
    { key: "past", status: "STARTED" },
    { key: "orphan", status: "FAILED", reason: expect.stringContaining("'slow' not found") },
  ]);
});

test("a wrong request is refused, and leaves the pending start as it is", async () => {
  const server = await newServer();
  const pending = await server.client.delayed.set("k", { after: "1h", startWorkflowRequest });
  const refusal = (fields, status = 400) =>
    server.refusal(status, "PUT /delayed/k", { startWorkflowRequest, ...fields });
  expect(await refusal({ at: 1_900_000_000 })).toMatch(/^at: looks like seconds.*1900000000000/);
  expect(await refusal({ at: 0 })).toMatch(/^at: is 0/);
  expect(await refusal({})).toMatch(/^at: give either/);
  expect(await refusal({ at: at("02:00"), after: "1h" })).toMatch(/^at: give either/);
  expect(await refusal({ after: "30" })).toMatch(/^after: must be a duration/);
  expect(await refusal({ after: "99999d" })).toMatch(/^after: /);
  expect(await refusal({ afer: "1h" })).toContain("did you mean 'after'");
  expect(await refusal({ after: "2h", startWorkflowRequest: { name: "absent" } }, 404)).toContain("'absent' not found");
  expect(await server.client.delayed.get("k")).toEqual(pending);
});

test("the bulk form sets each that it can, and the list finds them soonest first", async () => {
  const server = await newServer();
  const { delayed } = server.client;
  const reply = await delayed.setMany([
    { key: "order-1", after: "2h", startWorkflowRequest },
    { key: "order-2", after: "soon", startWorkflowRequest },
    { key: "order-3", at: at("01:00"), startWorkflowRequest },
    { key: "refund", after: "0s", startWorkflowRequest },
  ]);
  expect(reply).toEqual({
    bulkSuccessfulResults: ["order-1", "order-3", "refund"],
    bulkErrorResults: { "order-2": expect.stringContaining("must be a duration") },
  });
  await server.settle();
  const keys = async (filter) => (await delayed.list(filter)).results.map(({ key }) => key);
  expect(await keys({ status: "PENDING" })).toEqual(["order-3", "order-1"]);
  expect(await keys({ key: "fund" })).toEqual(["refund"]);
  expect(await keys({ start: 1, size: 1 })).toEqual(["order-3"]);
  const inSeconds = [{ key: "k", at: 1_900_000_000, startWorkflowRequest }];
  expect(await server.refusal(400, "PUT /delayed", inSeconds)).toMatch(/^\[0\].at: looks like seconds/);
});
