/** Follows the example's README, and then breaks a night and mends it. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Api, eventually } from "../support/api.ts";
import { example } from "./example.ts";

test("the warehouse loads three nights, builds its layers and takes increments", { timeout: 180_000 }, async () => {
  const { blocks, shell, launch, env, cwd } = example("warehouse");
  const [serve, work, backfill, changes, look, shown] = blocks;
  const server = await launch(serve, '"url"');
  const api = Object.assign(new Api(), { url: (env.DOWNBEAT_URL = /"url":"(.*?)"/.exec(server.printed)![1]!) });
  const { schedules, jobs, events, runs } = api.client;
  const worker = await launch(work, "Connected");
  const notices = async () => {
    const { results } = await jobs.runs("notify");
    return Promise.all(results.map(async ({ workflowId }) => (await api.ended(workflowId)).input.text));
  };
  const report = async () => (await api.ended((await jobs.run("report")).workflowId!)).output;

  const printed = await shell(backfill);
  expect([printed.match(/COMPLETED: 3 of 3 succeeded/g).length, printed.includes("warning")]).toEqual([3, false]);
  expect(await notices()).toEqual(["There were no orders on 2024-03-02"]);

  await shell(changes);
  await eventually(async () => {
    const outcomes = (await events.search()).results.map(({ outcome }) => outcome);
    expect(outcomes.sort()).toEqual(["DUPLICATE", "HANDLED", "HANDLED", "STALE"]);
  });
  for (const { workflowId } of (await jobs.runs("change-order")).results) await api.ended(workflowId);
  expect(await shell(look)).toContain(JSON.stringify(JSON.parse(shown), null, 2));

  const path = join(cwd, "examples/warehouse/incoming/orders-2024-03-04.csv");
  const night = Date.UTC(2024, 2, 5, 2);
  const slotOf = async (scheduleName) =>
    (await schedules.history({ scheduleName, query: `scheduledTime=${night}` })).results[0]!;
  writeFileSync(path, "id,customer,cents\n6,lin\n");
  await schedules.backfills.start("load", { from: night, to: night, followDependencies: true });
  await eventually(async () => expect((await slotOf("sales")).reason).toMatch(/of 'load' failed$/));
  expect(await notices()).toContain("The orders of 2024-03-04 could not be loaded");
  expect([(await slotOf("totals")).outcome, (await report()).totals.length]).toEqual(["QUEUED", 3]);

  writeFileSync(path, `${readFileSync(path, "utf8").trim()},900\n`);
  await runs.retry((await slotOf("load")).workflowId!);
  await eventually(async () => expect((await slotOf("totals")).workflowStatus).toBe("COMPLETED"));
  expect((await report()).totals.at(-1)).toBe("2024-03-04 7100");
  expect([await worker.stop(), await server.stop()]).toEqual([0, 0]);
});
