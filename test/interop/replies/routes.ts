import { randomUUID } from "node:crypto";
import { vi } from "vitest";
import { type Scenario, has, outline } from "./player.ts";
import { choose, fork, inline, simple, task } from "./tasks.ts";

const [a, b] = [simple("a"), simple("b")];
const own = (list) => list.filter((item) => JSON.stringify(item).includes("@@"));
const ownKeys = (map) => Object.fromEntries(own(Object.entries(map)));
const count = (list) => list.length;

const without = (reply, ...keys: string[]) =>
  Object.fromEntries(Object.entries(reply).filter(([key]) => !keys.includes(key)));
/** A reply without what depends on the server's speed. */
const steady = (reply) => without(reply, "queueWaitTime", "executionTime", "executionMetadata");
const brief = (run) => ({
  ...run,
  tasks: run.tasks?.map(({ referenceTaskName, status }) => `${referenceTaskName} ${status}`),
});

/** Notes whether each workflow is accepted. */
const validates =
  (cases: Record<string, object>): Scenario =>
  async (player) => {
    for (const [label, given] of Object.entries(cases)) {
      const definition = { name: "@@flow", ...(Array.isArray(given) ? { tasks: given } : given) };
      const { status, body } = await player.send("POST /metadata/workflow/validate", definition);
      player.note(label, [status, Boolean(body.validationErrors?.length)]);
    }
  };

export const routes: Record<string, Scenario> = {
  async "task definitions"(player) {
    await player.call("POST /metadata/taskdefs", [{ name: "@@a", unknownField: 1 }]);
    await player.call("GET /metadata/taskdefs/@@a");
    await player.call("PUT /metadata/taskdefs", { name: "@@a", retryCount: null, description: "d", inputKeys: ["x"] });
    await player.call("GET /metadata/taskdefs", undefined, own);
    await player.call("DELETE /metadata/taskdefs/@@a");
    await player.call("DELETE /metadata/taskdefs/@@a");
    await player.call("GET /metadata/taskdefs/@@a");
    await player.call("POST /metadata/taskdefs", []);
    await player.call("POST /metadata/taskdefs", [{ name: "@@b", retryCount: -1 }]);
    await player.call("POST /metadata/taskdefs", [{ name: "@@b", timeoutSeconds: 10, responseTimeoutSeconds: 20 }]);
  },
  async "task definitions that Conductor refuses"(player) {
    await player.call("PUT /metadata/taskdefs", { name: "@@new" });
    await player.call("POST /metadata/taskdefs", [{ name: "@@b", timeoutSeconds: 300 }]);
  },
  async "workflow definitions"(player) {
    const flow = { name: "@@flow", tasks: [{ name: "@@a", taskReferenceName: "a" }] };
    await player.call("POST /metadata/workflow", flow);
    await player.call("POST /metadata/workflow", flow);
    await player.call("POST /metadata/workflow?overwrite=true", flow);
    await player.call("PUT /metadata/workflow", [{ ...flow, version: 2 }]);
    await player.call("GET /metadata/workflow/@@flow");
    await player.call("GET /metadata/workflow/@@flow?version=1", undefined, ({ version }) => version);
    await player.call("GET /metadata/workflow/@@flow?version=3");
    await player.call("GET /metadata/workflow", undefined, (all) => own(all).length);
    await player.call("GET /metadata/workflow/latest-versions", undefined, (all) =>
      own(all).map(({ version }) => version),
    );
    await player.call("GET /metadata/workflow/names", undefined, own);
    await player.call("GET /metadata/workflow/names-and-versions", undefined, ownKeys);
    await player.call("GET /metadata/workflow/@@flow/versions");
    await player.call("DELETE /metadata/workflow/@@flow/2");
    await player.call("DELETE /metadata/workflow/@@flow/2");
  },
  "definitions that both refuse": validates({
    "no task": [],
    "no name": { name: "", tasks: [a] },
    "schema version 1": { schemaVersion: 1, tasks: [a] },
    "a reference twice": [a, choose("x", { x: [a] })],
    "an unknown root": [simple("a", { x: "${nope.output.x}" })],
    "a SWITCH with no case": [choose("x", {})],
    "a SWITCH with bad syntax": [{ ...choose("x", { x: [a] }), evaluatorType: "javascript", expression: "if (" }],
    "a loop with no condition": [task("DO_WHILE", "loop", {}, { loopOver: [a] })],
    "an empty fork": fork([], []),
    "a dynamic fork with no form": [task("FORK_JOIN_DYNAMIC", "fan"), task("JOIN", "join")],
    "a bare DYNAMIC": [task("DYNAMIC", "x")],
    "a bare SUB_WORKFLOW": [task("SUB_WORKFLOW", "x")],
    "a bare EVENT": [task("EVENT", "x")],
    "a bare HTTP": [task("HTTP", "x")],
    "a bare jq": [task("JSON_JQ_TRANSFORM", "x")],
    "a bare TERMINATE": [task("TERMINATE", "x")],
    "a bad duration": [task("WAIT", "x", { duration: "soon" })],
  }),
  "definitions that both accept": validates({
    "an unknown type": [task("MY_TYPE", "x")],
    "an unknown sub-workflow": [task("SUB_WORKFLOW", "x", {}, { subWorkflowParam: { name: "@@nope" } })],
    "an unknown failure workflow": { failureWorkflow: "@@nope", tasks: [a] },
    "an unknown root in a branch": [choose("x", { x: [simple("a", { x: "${nope.output.x}" })] })],
    "a name with spaces": { name: "@@my flow/订单", tasks: [a] },
    "a reference with dashes": [simple("my-task"), simple("b", { x: "${my-task.output.x}" })],
    "a JOIN with no fork": [a, task("JOIN", "join", {}, { joinOn: ["a"] })],
    "an empty branch": fork([[a], []], ["a"]),
    "nulls and numbers as text": {
      description: null,
      timeoutSeconds: "10",
      version: "2",
      tasks: [{ ...a, optional: "true", joinOn: null }],
    },
  }),
  "definitions that could never run here": validates({
    "a fork with no JOIN": [fork([[a]], [])[0], b],
    "an unknown joinOn": fork([[a]], ["nope"]),
    "a Python script": [inline("x", "1", { evaluatorType: "python" })],
    "an INLINE script with bad syntax": [inline("x", "if (")],
    "a broker as the sink": [task("EVENT", "x", {}, { sink: "sqs:orders" })],
  }),

  async "a whole run and a whole task"(player) {
    await player.must("POST /metadata/taskdefs", [{ name: "@@a" }]);
    const id = await player.start([{ name: "@@a", taskReferenceName: "a" }], {
      request: { correlationId: "c1", priority: 3, createdBy: "me" },
    });
    const polled = await player.poll("a");
    player.note("polled", steady(polled));
    await player.report(polled);
    await player.until(id, (run) => run.status === "COMPLETED");
    await player.call(`GET /workflow/${id}?includeTasks=false`);
    await player.call(`GET /tasks/${polled.taskId}`, undefined, (read) =>
      without(steady(read), "workflowTask", "taskDefinition"),
    );
  },
  async "starting and reading runs"(player) {
    await player.define("flow", [a, b], { variables: { v: 1 } });
    const id = await player.call("POST /workflow/@@flow?correlationId=c1&priority=2", { x: 1 });
    await player.call("POST /workflow", { name: "@@inline", workflowDef: { name: "@@inline", tasks: [b] } });
    await player.call("GET /metadata/workflow/@@inline");
    await player.call("POST /workflow", { name: "@@nope" });
    await player.call("POST /workflow", { name: "@@flow", version: 7 });
    await player.call("POST /workflow", { name: "@@flow", priority: 100 });
    await player.call("POST /workflow", {});
    await player.call(`GET /workflow/${id}/status`);
    await player.call(`GET /workflow/${id}/status?includeOutput=true&includeVariables=true`);
    await player.call(`GET /workflow/${id}/tasks?status=SCHEDULED`, undefined, ({ totalHits, results }) => [
      totalHits,
      results.length,
    ]);
    await player.call("GET /workflow/running/@@flow");
    await player.call("GET /workflow/running/@@flow?version=2");
    await vi.waitUntil(async () => (await player.must("GET /workflow/@@flow/correlated/c1")).length > 0, 20_000);
    await player.call("GET /workflow/@@flow/correlated/c1", undefined, (runs) => runs.map((run) => run.tasks.length));
    await player.call("POST /workflow/@@flow/correlated?includeTasks=true", ["c1", "c2"], ({ c1, c2 }) => [
      c1[0].tasks.length,
      c2,
    ]);
    await player.call(`GET /workflow/${randomUUID()}`);
    await player.call("GET /workflow/not-an-id");
    await player.call(`GET /tasks/${randomUUID()}`);
  },
  async "an idempotency key"(player) {
    const request = { idempotencyKey: "k", idempotencyStrategy: "RETURN_EXISTING" };
    player.note("same run", (await player.start([a], { request })) === (await player.start([a], { request })));
  },
  async "polling and queues"(player) {
    await player.call("GET /tasks/poll/@@a");
    await player.call("GET /tasks/poll/batch/@@a?count=2&timeout=10");
    await player.call("GET /tasks/poll/batch/@@a?timeout=5001");
    for (let runs = 0; runs < 3; runs++) await player.start([a]);
    await player.call("GET /tasks/queue/size?taskType=@@a");
    await player.call("GET /tasks/queue/sizes?taskType=@@a&taskType=@@b");
    await player.call("GET /tasks/queue/all", undefined, ownKeys);
    await player.call("GET /tasks/queue/all/verbose", undefined, ownKeys);
    await player.call("GET /tasks/poll/batch/@@a?count=2&timeout=2000&workerid=w", undefined, count);
    await player.call("GET /tasks/queue/polldata?taskType=@@a");
    await player.call("GET /admin/task/@@a", undefined, count);
  },
  async domains(player) {
    const id = await player.start([a, b], { request: { taskToDomain: { "@@a": "red,blue", "*": "green,NO_DOMAIN" } } });
    await player.call("GET /tasks/poll/@@a");
    await player.call("GET /tasks/queue/size?taskType=@@a&domain=blue");
    await player.call("GET /tasks/queue/all", undefined, ownKeys);
    await player.report(await player.poll("a", "&domain=blue"));
    await player.work("b");
    await player.show(id);
  },
  async "results, callbacks and leases"(player) {
    const id = await player.start([a, b]);
    const { taskId } = await player.poll("a");
    const result = { taskId, workflowInstanceId: id, workerId: "w" };
    const state = ({ status, outputData, pollCount, callbackAfterSeconds }) => ({
      status,
      outputData,
      pollCount,
      callbackAfterSeconds,
    });
    await player.call("POST /tasks", { ...result, status: "IN_PROGRESS", extendLease: true, outputData: { x: 0 } });
    await player.call(`GET /tasks/${taskId}`, undefined, state);
    await player.call("POST /tasks", {
      ...result,
      status: "IN_PROGRESS",
      callbackAfterSeconds: 600,
      outputData: { x: 1 },
    });
    await player.call(`GET /tasks/${taskId}`, undefined, state);
    await player.call("GET /tasks/poll/@@a");
    await player.call(`POST /workflow/${id}/resetcallbacks`);
    player.note("polled again", state(await player.poll("a")));
    await player.call("POST /tasks", { ...result, status: "COMPLETED", outputData: { y: 2 } });
    await player.call("POST /tasks", { ...result, status: "FAILED" });
    await player.call(`GET /tasks/${taskId}`, undefined, state);
    await player.call("POST /tasks", { ...result, taskId: randomUUID(), status: "COMPLETED" });
    await player.call("POST /tasks", { status: "COMPLETED" });
  },
  async "update-v2 hands out the next task"(player) {
    await player.start([a]);
    await player.start([a]);
    const done = ({ taskId, workflowInstanceId }) => ({
      taskId,
      workflowInstanceId,
      status: "COMPLETED",
      workerId: "v2",
    });
    const next = await player.call("POST /tasks/update-v2", done(await player.poll("a")), ({ status, workerId }) => [
      status,
      workerId,
    ]);
    await player.call("POST /tasks/update-v2", done(next));
  },
  async "updates by reference"(player) {
    const id = await player.start([a, b]);
    await player.call(`POST /tasks/${id}/b/COMPLETED`, {});
    await player.call(`POST /tasks/${id}/b/COMPLETED/sync`, {});
    await player.call(`POST /tasks/${id}/a/IN_PROGRESS`, { x: 1 });
    await player.call(`POST /tasks/${id}/a/COMPLETED/sync?workerid=w`, { y: 2 }, outline);
    await player.call(`POST /tasks/${randomUUID()}/a/COMPLETED`, {});
  },
  async "task logs"(player) {
    await player.start([a]);
    const polled = await player.poll("a");
    const path = `/tasks/${polled.taskId}/log`;
    await player.call(`GET ${path}`);
    await player.call(`POST ${path}`, "plain 广州");
    await player.report(polled, { logs: [{ log: "with the result", createdTime: Date.now() + 1000 }] });
    await vi.waitUntil(async () => (await player.must(`GET ${path}`)).length === 2, 20_000);
    await player.call(`GET ${path}`);
  },
  "a log for an unknown task": (player) => player.call(`POST /tasks/${randomUUID()}/log`, "text"),
  async execute(player) {
    await player.define("flow", [inline("js", "1"), task("WAIT", "wait", { x: 1 }), task("WAIT", "more")]);
    const path = "/workflow/execute/@@flow/1?requestId=r";
    const request = { name: "@@flow", input: { x: 1 }, correlationId: "c1" };
    const { workflowId } = await player.call(`POST ${path}`, request, brief);
    await player.call(`POST ${path}&returnStrategy=BLOCKING_TASK`, request);
    await player.call(`POST ${path}&returnStrategy=BLOCKING_TASK_INPUT`, request);
    await player.until(workflowId, has("wait", "IN_PROGRESS"));
    await player.call(`POST /tasks/${workflowId}/COMPLETED/signal/sync`, { y: 1 }, brief);
    await player.call(`POST /tasks/${workflowId}/COMPLETED/signal/sync`, { y: 2 }, brief);
    await player.call(`POST /tasks/${workflowId}/COMPLETED/signal/sync`, {});
  },
  async "execute runs out of time"(player) {
    await player.define("flow", [a]);
    await player.call("POST /workflow/execute/@@flow/0?waitForSeconds=1&requestId=r", { name: "@@flow" }, brief);
  },
  async "a signal before its WAIT"(player) {
    const id = await player.start([a, task("WAIT", "wait")]);
    await player.call(`POST /tasks/${id}/COMPLETED/signal`, { early: true });
    await player.work("a");
    await player.show(id, (run) => run.tasks.length === 2);
  },
  async "a test run"(player) {
    const workflowDef = {
      name: "@@flow",
      tasks: [simple("a", {}, {}, { retryCount: 1 }), simple("b", { x: "${a.output.x}" })],
    };
    const taskRefToMockOutput = {
      a: [{ status: "FAILED", output: {} }, { output: { x: 1 } }],
      b: [{ output: { y: 2 } }],
    };
    await player.call("POST /workflow/test", { name: "@@flow", workflowDef, taskRefToMockOutput }, outline);
  },
  async "bulk actions"(player) {
    const ids = [await player.start([a]), randomUUID()];
    const tally = (reply) => [reply.bulkSuccessfulResults.length, Object.keys(reply.bulkErrorResults).length];
    for (const action of [
      "PUT pause",
      "PUT resume",
      "POST terminate",
      "POST retry",
      "POST terminate",
      "POST restart",
      "POST search",
      "POST terminate",
      "DELETE remove?archiveWorkflow=false",
    ]) {
      await player.call(action.replace(" ", " /workflow/bulk/"), ids, tally);
    }
    await player.call("PUT /workflow/bulk/pause", []);
  },
  async search(player) {
    const id = await player.start([a], { request: { correlationId: "c1" } });
    await player.fail("a");
    await player.start([b]);
    const query = (text: string) => `?query=${text}`;
    const failed = query('workflowType="@@flow" AND status IN (FAILED,TERMINATED)');
    await vi.waitUntil(async () => (await player.must(`GET /workflow/search${failed}`)).totalHits === 1, 20_000);
    const hits = ({ totalHits, results }) => [totalHits, results.map(({ status }) => status)];
    const first = ({ results }) => without(steady(results[0]), "reasonForIncompletion");
    await player.call(`GET /workflow/search${failed}`, undefined, first);
    await player.call(`GET /workflow/search${query("workflowType=@@flow")}&sort=startTime:ASC`, undefined, hits);
    await player.call(
      `GET /workflow/search${query("workflowType=@@flow")}&sort=startTime:DESC&start=1&size=1`,
      undefined,
      hits,
    );
    await player.call(
      `GET /workflow/search${query("workflowType IN (@@flow) AND startTime>1700000000000 AND correlationId='c1'")}`,
      undefined,
      hits,
    );
    await player.call(`GET /workflow/search?freeText=${id}`, undefined, hits);
    await player.call(`GET /workflow/search-v2${failed}`, undefined, hits);
    await player.call(`GET /tasks/search${query("taskType=@@a")}`, undefined, first);
    await player.call(`GET /tasks/search-v2${query("taskType=@@a")}`, undefined, hits);
    await player.call(`GET /workflow/search-by-tasks${query("taskType=@@a")}`, undefined, hits);
  },
  "an unknown field in a search": (player) =>
    player.call("GET /workflow/search?query=colour=red", undefined, () => "all"),
  async "event handlers"(player) {
    const actions = [{ action: "start_workflow", start_workflow: { name: "@@flow" } }];
    const handler = { name: "@@handler", event: "conductor:@@topic", actions };
    await player.call("PUT /event", handler);
    await player.call("POST /event", handler);
    await player.call("POST /event", handler);
    await player.call("GET /event/conductor:@@topic");
    await player.call("GET /event/conductor:@@topic?activeOnly=false");
    await player.call("POST /event", { ...handler, name: "@@other", actions: [] });
    await player.call("GET /event", undefined, (all) => own(all).length);
    await player.call("DELETE /event/@@handler");
    await player.call("DELETE /event/@@handler");
  },
  async "health and token"(player) {
    await player.call("GET /health", undefined, ({ healthy }) => healthy);
    await player.call("POST /token", { keyId: "k", keySecret: "s" });
    await player.call("GET /nope");
  },
};
