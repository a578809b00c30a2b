import { expect, it } from "vitest";
import { eventually } from "../support/api.ts";
import { useServer } from "../support/server.ts";
import { noop, task, wait } from "../support/tasks.ts";
import { handle } from "./handlers.ts";

const server = useServer();

it("announces a run's end under its workflow's name", async () => {
  const heard = await handle(server, "after-report", { event: "downbeat:run_ended:report" });
  await server.ended(await server.start([noop("a")], { name: "other" }));
  const id = await server.start([wait("a")], { name: "report" });
  await server.ok(`DELETE /workflow/${id}?reason=enough`);
  await heard.settles("HANDLED");
  expect((await heard.log())[0].payload).toMatchObject({
    workflowId: id,
    workflowName: "report",
    status: "TERMINATED",
    reason: "enough",
  });
});

it("ends a loop of runs that start one another by their ends", async () => {
  const heard = await handle(server, "again", { event: "downbeat:run_ended:again" });
  await server.ok("POST /workflow/again", {});
  const { reason } = await eventually(async () => {
    const [record] = (await heard.log()).filter(({ outcome }) => outcome === "FAILED");
    expect(record).toBeDefined();
    return record;
  });
  expect(reason).toContain("More than 64 runs in a row");
});

it("does not tell a handler of every run's end about the runs that it started", async () => {
  const all = await handle(server, "notify", { event: "downbeat:run_ended" });
  // Its events commit with those that the first would get.
  const witness = await handle(server, "witness", { event: "downbeat:run_ended:notify", condition: "false" });
  for (const count of [1, 2]) {
    await server.start([noop("a")], { name: "work", outputParameters: { count } });
    await witness.settles(...Array(count).fill("FILTERED"));
  }
  expect((await all.log()).map(({ payload }) => payload.workflowName)).toEqual(["work", "work"]);
  await server.ok("DELETE /event/notify");
});

it("announces that a schedule was saved, paused, resumed and deleted", async () => {
  const changes = { saved: "", paused: "PUT /pause?reason=audit", resumed: "PUT /resume", deleted: "DELETE " };
  const heard = await Promise.all(
    Object.keys(changes).map((what) => handle(server, what, { event: `downbeat:schedule_${what}` })),
  );
  const schedule = { name: "yearly", cronExpression: "0 0 0 1 1 *", startWorkflowRequest: { name: "saved" } };
  // The second save changes nothing, and so is no event.
  for (const _ of [1, 2]) await server.ok("POST /scheduler/schedules", schedule);
  for (const call of Object.values(changes).slice(1))
    await server.ok(call.replace(" ", " /scheduler/schedules/yearly"));
  for (const one of heard.toReversed()) await one.settles("HANDLED");
  expect((await heard[1].log())[0].payload).toEqual({
    scheduleName: "yearly",
    workflowName: "saved",
    group: "default",
    paused: true,
    pausedReason: "audit",
  });
});

it("keeps an EVENT task's update for a task that has not begun", async () => {
  const complete_task = { workflowId: "${run}", taskRefName: "second", output: { n: "${n}" } };
  const actions = [{ action: "complete_task", complete_task }];
  const heard = await handle(server, "early", { event: "conductor:sender:out", actions });
  const run = await server.start([wait("first"), wait("second")]);
  await server.start([task("EVENT", "out", { run, n: 7 }, { sink: "conductor" })], { name: "sender" });
  await heard.settles("HANDLED");
  await server.ok(`POST /tasks/${run}/first/COMPLETED`, {});
  expect((await server.ended(run)).tasks[1]).toMatchObject({ status: "COMPLETED", outputData: { n: 7 } });
});
