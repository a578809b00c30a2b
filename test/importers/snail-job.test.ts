import { expect, test } from "vitest";
import { ZONE, importFiles, importSample, sampleFiles } from "./importing.ts";

function changed(name, change) {
  const files = sampleFiles("snail-job");
  const list = JSON.parse(files[name]);
  change(list);
  return importFiles("snail-job", { ...files, [name]: JSON.stringify(list, undefined, 1) });
}

test("jobs keep their type, routing, blocking, retries and trigger", async () => {
  const { named, warnings, errors, notes } = await importSample("snail-job");
  expect(named("关闭超时订单")).toEqual({
    name: "关闭超时订单",
    group: "ruoyi_group",
    handler: "closeOrders",
    input: { params: '{"minutes": 30}' },
    routing: "ROUND_ROBIN",
    labels: { zone: "east" },
    timeoutSeconds: 60,
    retryCount: 3,
    retryDelaySeconds: 5,
    schedule: expect.objectContaining({
      cronExpression: "0 0/5 * * * ?",
      zoneId: ZONE,
      overlapPolicy: "SKIP",
      paused: true,
    }),
  });
  expect(named("分片对账")).toMatchObject({
    mode: "SHARD",
    shards: ["1,100", "101,200"],
    schedule: { every: "600s", overlapPolicy: "REPAIR" },
  });
  expect(named("汇总")).toMatchObject({ mode: "MAP", reduce: "sum", reducers: 2, input: { params: "2027" } });
  expect(named("汇总").schedule.cronSchedules).toEqual([
    { cronExpression: "0 0 4 1 1 ? 2028", zoneId: "UTC" },
    { cronExpression: "0 30 0 1 2 ? 2028", zoneId: "UTC" },
  ]);
  expect(errors).toEqual([]);
  expect(warnings).toContain("jobs.json:23: Its alerts (notifyIds) are not carried over");
  expect(notes).toMatch(/groups must exist.*: ruoyi_group, notices/);
});

test("a scene makes as many calls as before", async () => {
  const { named } = await importSample("snail-job");
  expect(named("payCallback")).toMatchObject({
    retryCount: 4,
    backoff: ["10s", "15s", "30s", "35s"],
    onComplete: { handler: "payCallback:complete" },
  });
  expect(named("sendSms")).toMatchObject({ retryCount: 2, backoff: { type: "CRON", syntax: "QUARTZ", zoneId: ZONE } });
  const long = await changed("scenes.json", (list) => (list[0].maxRetryCount = 40));
  expect(long.named("payCallback").backoff.slice(24)).toEqual(["11h", "12h", "1h"]);
});

test("a workflow becomes a DAG, and a job of another group is shared with it", async () => {
  const { named } = await importSample("snail-job");
  const { tasks, ...workflow } = named("账单", "workflows");
  expect(workflow).toMatchObject({
    dag: true,
    variables: { total: 12 },
    timeoutSeconds: 600,
    timeoutPolicy: "TIME_OUT_WF",
  });
  expect(tasks.map((task) => [task.taskReferenceName, task.type, task.optional ?? false, task.dependsOn])).toEqual([
    ["支付宝", "JOB", true, undefined],
    ["微信", "JOB", false, undefined],
    ["decision", "CONDITION", false, [{ task: "支付宝", on: "END" }, "微信"]],
    ["复核", "JOB", true, [{ task: "decision", case: "很多" }]],
    ["再复核", "JOB", true, [{ task: "复核", on: "END" }]],
    ["抽查", "JOB", false, [{ task: "decision", case: "一些" }]],
    ["其他情况", "NOOP", false, [{ task: "decision", case: "otherwise" }]],
    ["通知", "JOB", false, [{ task: "再复核", on: "END" }, "抽查", "其他情况"]],
  ]);
  expect(tasks[2].conditions).toEqual([
    { case: "很多", expression: "#total > 100" },
    { case: "一些", expression: "#total > 10 && #total != null" },
  ]);
  expect(named("账单", "schedules")).toMatchObject({ startWorkflowRequest: { name: "账单" }, paused: true });
  expect(named("通知").sharedWith).toEqual(["ruoyi_group"]);
});

test("nodes follow a job whose name clashed", async () => {
  const { named } = await changed("jobs.json", (list) => (list[5].jobName = "汇总"));
  expect(named("账单").tasks.at(-1).name).toBe("notices-汇总");
  expect(named("ruoyi_group-汇总").handler).toBe("sum");
});

test("a workflow is left out whole if its job is missing, or its script is no plain comparison", async () => {
  const missing = await changed("jobs.json", (list) => list.pop());
  expect(missing.errors).toEqual([expect.stringMatching(/^workflows.json:\d+: jobTask: .*name the jobs' export/)]);
  const script = await changed("workflows.json", ([{ nodeConfig }]) => {
    nodeConfig.childNode.conditionNodes[2].decision.nodeExpression = "string.length(name) > 1";
  });
  expect(script.warnings).toContainEqual(expect.stringContaining("write this Aviator expression in SpEL"));
  expect([...missing.names, ...script.names]).not.toContain("账单");
});

test("a bad job fails alone, and a group's token is never repeated", async () => {
  const found = await changed("jobs.json", (list) => {
    list[0].routeKey = 9;
    list.push({ groupName: "g", groupStatus: 1, token: "SJ_secret" });
  });
  expect(found.errors).toEqual([expect.stringMatching(/^jobs.json:13: routeKey: '9' is none of/)]);
  expect(found.names).toContain("分片对账");
  expect(JSON.stringify(found)).not.toContain("SJ_secret");
});
