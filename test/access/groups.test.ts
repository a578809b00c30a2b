import { describe, expect, it } from "vitest";
import { member, useClosedServers, user } from "../support/access.ts";
import { type Api, eventually } from "../support/api.ts";
import { dialects } from "../support/databases.ts";
import { useServers } from "../support/server.ts";
import { noop, simple, task, wait } from "../support/tasks.ts";

const startClosed = useClosedServers();
const define = (api: Api, name: string, tasks: object[], more = {}) =>
  api.ok("PUT /metadata/workflow", [{ name, tasks, ...more }]);
const calling = (name: string, more = {}) =>
  task("SUB_WORKFLOW", "child", {}, { subWorkflowParam: { name, ...more }, retryCount: 0 });
const namesOfRuns = async (api: Api, query = "") =>
  (await api.ok(`GET /workflow/search?query=${query}`)).results.map((run) => run.workflowType);

async function twoGroups() {
  const admin = await startClosed();
  return { admin, shop: await member(admin, "shop"), bank: await member(admin, "bank") };
}

describe.each(dialects())("on %s", (dialect) => {
  const start = useServers(dialect);

  it("namespaces with the same names share no definition, queue, key, event or history", async () => {
    const api = await start();
    await api.ok("PUT /namespaces/测试");
    const other = api.as(undefined, "测试");
    const ids = [];
    for (const [index, one] of [api, other].entries()) {
      await define(one, "flow", [simple("a", { index }), task("EVENT", "out", {}, { sink: "conductor" })]);
      ids.push(await one.ok("POST /workflow", { name: "flow", idempotencyKey: "same" }));
    }
    await define(api, "listener", [noop("a")]);
    await api.ok("POST /event", {
      name: "h",
      event: "conductor:flow:out",
      active: true,
      actions: [{ action: "start_workflow", start_workflow: { name: "listener" } }],
    });
    expect((await other.work("a")).inputData).toEqual({ index: 1 });
    expect((await other.call("GET /tasks/poll/a")).status).toBe(204);
    await api.work("a");
    await eventually(async () => expect(await namesOfRuns(api)).toEqual(["listener", "flow"]));
    expect(await namesOfRuns(other)).toEqual(["flow"]);
    expect((await other.call(`GET /workflow/${ids[0]}`)).status).toBe(404);
    expect((await api.as(undefined, "nowhere").call("GET /workflow/search")).body.message).toBe(
      "Namespace 'nowhere' not found",
    );
  });

  it("things move between groups, and their owners' searches and counts follow", async () => {
    const api = await start();
    const [shop, bank] = [await member(api, "shop"), await member(api, "bank")];
    for (const version of [1, 2]) await define(shop, "flow", [noop("a")], { version });
    const schedule = { name: "yearly", cronExpression: "0 0 0 1 1 *", startWorkflowRequest: { name: "flow" } };
    expect((await api.ok("POST /scheduler/schedules", schedule)).group).toBe("shop");
    await shop.ok("POST /workflow/flow");
    expect(
      (await shop.call("PUT /metadata/workflow", [{ name: "flow", tasks: [noop("a")], group: "bank" }])).status,
    ).toBe(403);

    await define(api, "flow", [noop("a")], { version: 2, group: "bank" });
    await api.ok("POST /scheduler/schedules", { ...schedule, group: "bank" });
    // As one of Conductor's clients would save it.
    await define(api, "flow", [noop("b")], { version: 3 });
    const seenBy = async (one: Api) => ({
      versions: (await one.ok("GET /metadata/workflow")).length,
      schedules: (await one.ok("GET /scheduler/schedules")).length,
      runs: (await namesOfRuns(one)).length,
      tallies: (await one.ok("GET /overview")).outcomes.length,
    });
    expect(await seenBy(shop)).toEqual({ versions: 0, schedules: 0, runs: 1, tallies: 1 });
    expect(await seenBy(bank)).toEqual({ versions: 3, schedules: 1, runs: 0, tallies: 0 });
    expect([await namesOfRuns(api, "group=shop"), await namesOfRuns(api, "group=bank")]).toEqual([["flow"], []]);
  });

  it("deletes only what is empty, and leaves a namesake nothing", async () => {
    const api = await start();
    const shop = await member(api, "shop");
    await define(shop, "flow", [noop("a")]);
    expect((await api.call("DELETE /groups/shop")).body.message).toContain("still has definitions");
    await shop.ok("DELETE /metadata/workflow/flow/1");
    await api.ok("DELETE /groups/shop");
    await api.ok("PUT /groups/shop");
    expect((await api.ok("GET /tokens")).results).toEqual([]);
    expect((await api.call("DELETE /groups/default")).status).toBe(409);
  });
});

describe("one group's definitions", () => {
  it("reach another's workflow only once it is shared, and it then runs as its owner", async () => {
    const { shop, bank } = await twoGroups();
    await define(bank, "pay", [simple("charge")]);
    const refused = await shop.call("PUT /metadata/workflow", [{ name: "order", tasks: [calling("pay")] }]);
    expect([refused.status, refused.body.message]).toEqual([400, expect.stringContaining("not shared with 'shop'")]);
    const sneaking = [
      calling("${workflow.input.name}"),
      task("START_WORKFLOW", "s", { startWorkflow: { name: "pay" } }, { retryCount: 0 }),
    ];
    for (const one of sneaking) {
      const run = await shop.ended(await shop.start([one], { input: { name: "pay" }, failureWorkflow: "pay" }));
      expect(run.reasonForIncompletion).toContain("not shared");
    }
    await shop.ok("POST /scheduler/schedules", {
      name: "s",
      cronExpression: "0 0 0 1 1 *",
      startWorkflowRequest: { name: "pay" },
    });
    expect((await shop.ok("POST /scheduler/schedules/s/run")).outcome).toBe("FAILED");
    expect(await namesOfRuns(bank)).toEqual([]);

    await define(bank, "pay", [simple("charge")], { sharedWith: ["shop"] });
    await define(shop, "order", [calling("pay")]);
    const id = await shop.ok("POST /workflow/order");
    expect((await shop.call("GET /tasks/poll/charge")).status).toBe(204);
    const { workflowInstanceId } = await bank.work("charge", "COMPLETED", { paid: true });
    expect((await shop.ended(id)).output).toMatchObject({ paid: true });
    expect((await shop.call(`GET /workflow/${workflowInstanceId}`)).status).toBe(404);
    expect((await shop.call("DELETE /metadata/workflow/pay/1")).status).toBe(403);
  });

  it("cannot read a shared workflow's other runs by their idempotency key, nor steer it with mocks", async () => {
    const { shop, bank } = await twoGroups();
    await define(bank, "balance", [noop("a")], { sharedWith: ["*"], outputParameters: { of: "${workflow.input.of}" } });
    await bank.ok("POST /workflow", { name: "balance", idempotencyKey: "k", input: { of: "private" } });
    const tasks = [calling("balance", { idempotencyKey: "k", idempotencyStrategy: "RETURN_EXISTING" })];
    expect((await shop.ended(await shop.start(tasks))).output.of).toBeNull();
    const tested = await shop.ok("POST /workflow/test", {
      name: "t",
      workflowDef: { name: "t", tasks },
      subWorkflowTestRequest: { child: {} },
    });
    expect(tested.reasonForIncompletion).toContain("cannot start another group's");
  });

  it("reach another's workers only through a shared task", async () => {
    const { admin, shop, bank } = await twoGroups();
    const [teller, clerk] = [await member(admin, "bank", "WORKER"), await member(admin, "shop", "WORKER")];
    await bank.ok("PUT /metadata/taskdefs", { name: "charge" });
    await shop.start([simple("charge", {}, { taskDefinition: { group: "bank" } })]);
    await shop.start([task("DYNAMIC", "d", { which: "charge" }, { dynamicTaskNameParam: "which" })]);
    expect((await teller.call("GET /tasks/poll/charge")).status).toBe(204);
    for (const _ of [1, 2]) await clerk.work("charge");

    await bank.ok("PUT /metadata/taskdefs", { name: "charge", sharedWith: ["shop"] });
    await bank.ok("PUT /metadata/taskdefs", {
      name: "charge",
      description: "as a client that drops sharedWith saves it",
    });
    const id = await shop.start([simple("charge")]);
    const taken = await teller.take("charge");
    expect(
      (await clerk.call("POST /tasks", { workflowInstanceId: id, taskId: taken.taskId, status: "FAILED" })).status,
    ).toBe(404);
    await teller.report(taken);
    expect((await shop.run(id)).status).toBe("COMPLETED");

    // A caller of several groups is served from the queue of the definition's.
    await shop.start([simple("charge")]);
    await admin.work("charge");
  });

  it("cannot be diverted by sharing a name that they already use", async () => {
    const { admin, shop, bank } = await twoGroups();
    await define(shop, "order", [simple("pack")]);
    expect((await bank.call("PUT /metadata/taskdefs", { name: "pack", sharedWith: ["*"] })).status).toBe(403);
    await admin.ok("PUT /metadata/taskdefs", { name: "pack", group: "bank", sharedWith: ["shop"] });
  });

  it("neither hear, forge nor act on another's events and runs", async () => {
    const { shop, bank } = await twoGroups();
    const publishing = [task("EVENT", "out", {}, { sink: "conductor" })];
    await define(bank, "paid", publishing);
    const victim = await bank.start([wait("w")]);
    for (const [api, name] of [
      [shop, "shop"],
      [bank, "bank"],
    ] as const) {
      await define(api, `${name}-heard`, [noop("a")]);
      const actions = [{ action: "start_workflow", start_workflow: { name: `${name}-heard` } }];
      const attack = { action: "terminate_workflow", terminate_workflow: { workflowId: victim } };
      await api.ok("POST /event", {
        name,
        event: "conductor:paid:out",
        active: true,
        actions: name === "shop" ? [...actions, attack] : actions,
      });
    }
    const heard = async () => [
      (await namesOfRuns(shop, "workflowType=shop-heard")).length,
      (await namesOfRuns(bank, "workflowType=bank-heard")).length,
    ];

    await shop.start(publishing, { name: "paid", sharedWith: ["bank"] });
    await eventually(async () => expect(await heard()).toEqual([1, 0]));
    await bank.ok("POST /workflow/paid");
    await eventually(async () => expect(await heard()).toEqual([1, 1]));
    await define(bank, "paid", publishing, { sharedWith: ["shop"] });
    await bank.ok("POST /workflow/paid");
    await eventually(async () => expect(await heard()).toEqual([2, 2]));
    expect((await shop.ok("GET /event"))[0].recentProblems[0].reason).toContain("not the id of a run of group 'shop'");
    expect((await bank.run(victim)).status).toBe("RUNNING");
  });

  it("do not expire another's runs of the same name", async () => {
    const { shop, bank } = await twoGroups();
    const theirs = await shop.start([noop("a")], { name: "report" });
    await define(bank, "report", [noop("a")]);
    await bank.ok("POST /workflow/report");
    await define(bank, "report", [noop("a")], { retention: { successes: 0 } });
    await eventually(async () => expect(await namesOfRuns(bank)).toEqual([]));
    expect((await shop.run(theirs)).status).toBe("COMPLETED");
  });

  it("must name their group where the caller has several", async () => {
    const { admin } = await twoGroups();
    const both = await user(admin, "both", { group: "shop", role: "EDITOR" }, { group: "bank", role: "EDITOR" });
    const messageFor = async (api: Api, more: object) =>
      (await api.call("PUT /metadata/taskdefs", { name: "t", ...more })).body.message;
    expect(await messageFor(both, {})).toContain("name one of shop, bank");
    expect(await messageFor(admin, { group: "shops" })).toContain("there is no group 'shops'");
    expect(await messageFor(admin, { sharedwith: ["shop"] })).toContain("did you mean 'sharedWith'");
  });
});

it("a disabled group's triggers start nothing, and say so", async () => {
  const { admin, shop } = await twoGroups();
  for (const name of ["ticked", "delayed", "heard"]) await define(shop, name, [noop("a")]);
  await admin.ok("PUT /groups/shop", { enabled: false });
  await shop.ok("PUT /delayed/k", { after: "0s", startWorkflowRequest: { name: "delayed" } });
  await shop.ok("POST /scheduler/schedules", {
    name: "s",
    every: "1s",
    pauseAfterFailures: 1,
    startWorkflowRequest: { name: "ticked" },
  });
  await shop.ok("POST /event", {
    name: "h",
    event: "conductor:unsaved:out",
    active: true,
    actions: [{ action: "start_workflow", start_workflow: { name: "heard" } }],
  });
  await shop.start([task("EVENT", "out", {}, { sink: "conductor" })]);
  await eventually(async () => {
    const { results } = await shop.ok("GET /scheduler/search/executions");
    expect(results).toMatchObject([{ outcome: "SKIPPED", reason: "The schedule's group was disabled" }]);
    expect(results[0].count).toBeGreaterThan(1);
    expect((await shop.ok("GET /event"))[0].recentProblems[0].reason).toContain("group is disabled");
  });
  expect(await namesOfRuns(shop)).toEqual(["unsaved"]);

  await admin.ok("PUT /groups/shop");
  await eventually(async () =>
    expect(new Set(await namesOfRuns(shop))).toEqual(new Set(["unsaved", "ticked", "delayed"])),
  );
});

it("the audit log says who changed or did what, and leaves out routine and refusals", async () => {
  const { admin, shop, bank } = await twoGroups();
  const operator = await user(admin, "li", { group: "shop", role: "OPERATOR" });
  for (const _ of [1, 2]) await define(shop, "flow", [simple("a")]);
  const [byToken, byUser] = [
    await shop.ok("POST /workflow", { name: "flow", createdBy: "forged" }),
    await operator.ok("POST /workflow/flow"),
  ];
  await shop.work("a");
  await bank.call(`DELETE /workflow/${byUser}`);
  await operator.ok("POST /workflow/bulk/terminate", [byUser]);

  const { results } = await admin.ok("GET /audit?group=shop");
  expect(results.map(({ actor, action, target }) => `${actor} ${action} ${target}`)).toEqual([
    `li POST /workflow/bulk/terminate ${byUser}`,
    `li POST /workflow/:name ${byUser}`,
    "token:shop-EDITOR PUT /metadata/workflow workflow flow v1",
    "admin PUT /tokens/:name shop-EDITOR (EDITOR)",
    "admin PUT /groups/:name shop",
  ]);
  expect(results[0]).toMatchObject({ address: "127.0.0.1", namespace: "default" });
  expect((await shop.run(byToken)).createdBy).toBe("token:shop-EDITOR");
});
