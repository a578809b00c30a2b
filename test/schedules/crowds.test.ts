/** Slots that many schedules share are decided ahead. Whatever happens between then and the slot must still count. */
import { expect, onTestFinished, test, vi } from "vitest";
import { Store } from "../../src/store/store.ts";
import { noop } from "../support/tasks.ts";
import { at, hourly, useTimelines } from "./timeline.ts";

const newServer = useTimelines();
const CROWD = 500;
const SLOT = at("01:00");
const MOMENT_AFTER = SLOT + 300;

/** A server three seconds before the slot, with its drafts made. The first schedules have these fields. */
async function drafted(special: object[] = [], prepare?: (server) => Promise<unknown>) {
  const server = await newServer();
  await prepare?.(server);
  const schedules = Array.from({ length: CROWD }, (_, index) => hourly({ name: `s${index}`, ...special[index] }));
  await server.client.apply({ schedules });
  const drafts = vi.spyOn(Store.prototype, "encodeAhead");
  onTestFinished(() => drafts.mockRestore());
  await server.jumpTo(SLOT - 3000);
  await vi.waitUntil(() => drafts.mock.calls.length === CROWD, { timeout: 30_000 });
  return server;
}

const runsOf = async (server) => (await server.client.runs.search({ size: 2 * CROWD })).results;

test("nothing shows before the slot, and then each has one run that bears the slot's time", async () => {
  const server = await drafted();
  expect([await runsOf(server), await server.history("s7")]).toEqual([[], []]);
  await server.jumpTo(MOMENT_AFTER);
  expect((await runsOf(server)).map(({ status }) => status)).toEqual(Array(CROWD).fill("COMPLETED"));
  expect(await server.runs("s7")).toMatchObject([
    { startTime: SLOT, input: { _startedByScheduler: "s7", _executedTime: SLOT } },
  ]);
  await server.jumpTo("02:00");
  expect(await server.history("s7")).toEqual(["01:00 STARTED", "02:00 STARTED"]);
  expect(await runsOf(server)).toHaveLength(2 * CROWD);
});

test("a schedule that is paused, deleted or changed meanwhile fires as it then is", async () => {
  const server = await drafted();
  await server.client.schedules.pause("s0");
  await server.client.schedules.delete("s1");
  await server.save({ name: "s2", startWorkflowRequest: { name: "quick", input: { n: 2 } } });
  await server.jumpTo(MOMENT_AFTER);
  expect([await server.runs("s0"), await server.runs("s1")]).toEqual([[], []]);
  expect(await server.runs("s2")).toMatchObject([{ input: { n: 2, _executedTime: MOMENT_AFTER } }]);
  expect(await runsOf(server)).toHaveLength(CROWD - 2);
});

test("a workflow and a calendar that change meanwhile count", async () => {
  const server = await drafted([{ excludeCalendars: ["off"] }], ({ client }) =>
    client.calendars.save("off", { daysOff: ["2100-03-02"] }),
  );
  await server.client.calendars.save("off", { daysOff: ["2100-03-01"] });
  await server.client.apply({ workflows: [{ name: "quick", tasks: [noop("other")] }] });
  await server.jumpTo(MOMENT_AFTER);
  expect(await server.history("s0")).toEqual(["01:00 SKIPPED"]);
  expect(await server.runs("s1")).toMatchObject([{ tasks: [{ referenceTaskName: "other" }] }]);
});

test("a run that ends meanwhile is no overlap", async () => {
  const slow = { overlapPolicy: "SKIP", startWorkflowRequest: { name: "slow" } };
  const server = await drafted([slow, slow], async (early) => {
    for (const name of ["s0", "s1"]) {
      await early.save({ name, ...slow });
      await early.client.schedules.run(name);
    }
  });
  await server.finish("COMPLETED", "s0");
  await server.jumpTo(MOMENT_AFTER);
  expect([await server.history("s0"), await server.history("s1")]).toEqual([
    ["00:00 STARTED", "01:00 STARTED"],
    ["00:00 STARTED", "01:00 SKIPPED"],
  ]);
});

test("schedules that share an idempotency key start one run between them", async () => {
  const keyed = { startWorkflowRequest: { name: "slow", idempotencyKey: "k", idempotencyStrategy: "RETURN_EXISTING" } };
  const server = await drafted([keyed, keyed, keyed]);
  await server.jumpTo(MOMENT_AFTER);
  expect((await runsOf(server)).filter(({ workflowType }) => workflowType === "slow")).toHaveLength(1);
});

test("after a stall the slots are decided again, so a deadline holds", async () => {
  const server = await drafted([{ startingDeadlineSeconds: 1 }]);
  await server.jumpTo(SLOT + 1001);
  expect(await server.history("s0")).toEqual(["01:00 MISSED"]);
  expect(await server.runs("s1")).toMatchObject([{ startTime: SLOT + 1001 }]);
});
