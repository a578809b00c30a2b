import { expect, test } from "vitest";
import { noop } from "../support/tasks.ts";
import { at, hourly, useTimelines } from "./timeline.ts";

const newServer = useTimelines();
const actionsOf = ({ changes }) => changes.map(({ action }) => action);

test("saves kinds that need each other in one step, and a dry run says the same but saves nothing", async () => {
  const server = await newServer();
  const definitions = {
    schedules: [hourly({ excludeCalendars: ["off"] }, "report")],
    calendars: [{ name: "off", daysOff: ["2100-03-01"] }],
    workflows: [{ name: "report", tasks: [noop("n")] }],
  };
  const rehearsed = await server.client.apply(definitions, { dryRun: true });
  expect(await server.client.schedules.list()).toEqual([]);
  expect(await server.client.apply(definitions)).toEqual(rehearsed);
  expect([actionsOf(rehearsed), rehearsed.warnings]).toEqual([["CREATED", "CREATED", "CREATED"], []]);
  expect(actionsOf(await server.client.apply(definitions))).toEqual(["UNCHANGED", "UNCHANGED", "UNCHANGED"]);
  await server.passTo("03-02 00:00");
  expect(await server.history()).toEqual(["01:00 to 23:00 (23) SKIPPED", "03-02 00:00 STARTED"]);
});

test("saves nothing if the last schedule is wrong", async () => {
  const server = await newServer();
  const workflows = [{ name: "report", tasks: [noop("n")] }];
  const refusal = (last) => server.refusal(400, "POST /apply", { workflows, schedules: [hourly(), last] });
  expect(await refusal(hourly({ name: "b", zoneId: "Mars" }))).toMatch(/^schedules\[1\].zoneId: /);
  expect(await refusal(hourly())).toBe("schedules[1].name: 'job' is defined twice");
  await server.passTo("01:00");
  expect([await server.client.workflows.names(), await server.history()]).toEqual([["quick", "slow"], []]);
});

test("replaces our fields too, and leaves a slot that is due alone", async () => {
  const server = await newServer();
  await server.save({ overlapPolicy: "SKIP" });
  await server.client.schedules.pauseAll();
  await server.passTo("01:30");
  expect(actionsOf(await server.client.apply({ schedules: [hourly()] }))).toEqual(["UPDATED"]);
  const { overlapPolicy, nextRunTime } = await server.schedule();
  expect([overlapPolicy, nextRunTime]).toEqual([undefined, at("01:00")]);
});

test("keeps a pause that a call made, unless the file says paused: false; a file's own pause ends with its line", async () => {
  const server = await newServer();
  const applied = async (fields) => {
    await server.client.apply({ schedules: [hourly(fields)] });
    const { paused, pausedReason } = await server.schedule();
    return [paused, pausedReason];
  };
  expect(await applied({ paused: true })).toEqual([true, undefined]);
  expect(await applied({})).toEqual([false, undefined]);
  await server.client.schedules.pause("job", { reason: "incident" });
  expect(await applied({ description: "changed" })).toEqual([true, "incident"]);
  expect(await applied({ paused: false })).toEqual([false, undefined]);
});
