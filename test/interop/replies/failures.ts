import { type Scenario, has, outline } from "./player.ts";
import { child, choose, fork, inline, loop, simple, task, toEnd } from "./tasks.ts";

const [a, b, c] = [simple("a"), simple("b"), simple("c")];

const backsOff =
  (limits: object): Scenario =>
  async (player) => {
    const id = await player.start([simple("a", {}, {}, { retryCount: 2, retryDelaySeconds: 1, ...limits })]);
    await player.fail("a");
    await player.fail("a");
    const { tasks } = await player.until(id, (run) => run.tasks.length === 3);
    player.note("delays", [tasks.map((attempt) => attempt.startDelayInSeconds), tasks[2].callbackAfterSeconds]);
  };

const timesOut =
  (limits: object, more = {}): Scenario =>
  async (player) => {
    const id = await player.start([simple("a", {}, {}, limits)], more);
    if (!("pollTimeoutSeconds" in limits)) await player.poll("a");
    await player.show(id, async (run) => {
      // Conductor sees a timeout only when something makes it look at the run.
      await player.must(`PUT /workflow/decide/${id}`);
      return run.status !== "RUNNING";
    });
  };

/** Plays `before` to the run's end, sends the action, and plays `after` to the next end. */
const takenUp =
  (tasks: unknown[], before: string, action: string, after: string, body?: (run) => unknown): Scenario =>
  async (player) => {
    async function play(steps: string) {
      for (const step of steps.split(" ")) await (step[0] === "!" ? player.fail(step.slice(1)) : player.work(step));
    }
    await player.define("child", [a, b]);
    const id = await player.start(tasks, { input: { n: 1 } });
    await play(before);
    const ended = await player.until(id, (run) => run.status !== "RUNNING");
    await player.call(`POST /workflow/${id}/${action}`, body?.(ended));
    await play(after);
    await player.show(id);
  };

const from =
  (ref: string, more = {}) =>
  (run) => ({
    reRunFromTaskId: run.tasks.find((attempt) => attempt.referenceTaskName === ref).taskId,
    ...more,
  });

export const failures: Record<string, Scenario> = {
  "a retry succeeds": toEnd([simple("a", { x: 1 }, {}, { retryCount: 2 })], "!a a"),
  "retries run out": toEnd([simple("a", {}, { retryCount: 1 }, { retryCount: 5 }), b], "!a !a", {
    outputParameters: { x: 1 },
  }),
  "an optional task fails": toEnd([simple("a", {}, { optional: true }, { retryCount: 1 }), b], "!a !a b"),
  "a permissive task fails": toEnd([simple("a", {}, { permissive: true }), b], "!a b"),
  async "a terminal error is not retried"(player) {
    const id = await player.start([simple("a", {}, {}, { retryCount: 2 })]);
    await player.fail("a", "FAILED_WITH_TERMINAL_ERROR");
    await player.show(id);
  },
  "linear backoff": backsOff({ retryLogic: "LINEAR_BACKOFF", backoffScaleFactor: 2 }),
  "exponential backoff": backsOff({ retryLogic: "EXPONENTIAL_BACKOFF", backoffScaleFactor: 3 }),
  "capped backoff": backsOff({ retryLogic: "EXPONENTIAL_BACKOFF", maxRetryDelaySeconds: 1 }),
  "a response timeout": timesOut({ responseTimeoutSeconds: 1 }),
  "a poll timeout": timesOut({ pollTimeoutSeconds: 1 }),
  "a workflow timeout": timesOut({}, { timeoutSeconds: 3, timeoutPolicy: "TIME_OUT_WF" }),
  async "a failure workflow"(player) {
    await player.define("cleanup", [b]);
    const id = await player.start([a], {
      failureWorkflow: "@@cleanup",
      input: { n: 1 },
      request: { correlationId: "c1" },
    });
    await player.fail("a");
    const { output } = await player.show(id, (run) => "conductor.failure_workflow" in run.output);
    await player.call(
      `GET /workflow/${output["conductor.failure_workflow"]}`,
      undefined,
      ({ input, correlationId }) => {
        const { failedWorkflow, reason, ...rest } = input;
        return {
          ...rest,
          correlationId,
          reason: typeof reason,
          failed: [
            failedWorkflow.status,
            failedWorkflow.workflowId,
            failedWorkflow.workflowName,
            failedWorkflow.tasks.length,
          ],
        };
      },
    );
  },

  retry: takenUp([a, b, c], "a !b", "retry", "b c"),
  "retry in a fork": takenUp([...fork([[a], [b]], ["a", "b"]), c], "!a", "retry", "a b c"),
  "retry in a loop": takenUp([loop(2, [a, b]), c], "a b a !b", "retry", "b c"),
  "retry in a SWITCH": takenUp([choose("x", { x: [a, b] }), c], "a !b", "retry", "b c"),
  "retry with a new sub-workflow": takenUp([child({ x: 1 })], "a !b", "retry", "a b"),
  "retry inside the sub-workflow": takenUp([child({ x: 1 })], "a !b", "retry?resumeSubworkflowTasks=true", "b"),
  restart: takenUp([a, b], "a !b", "restart", "a b"),
  "restart after a variable was set": takenUp(
    [simple("a", { v: "${workflow.variables.v}" }), task("SET_VARIABLE", "set", { v: 1 })],
    "a",
    "restart",
    "a",
  ),
  "rerun with new input": takenUp([simple("a", { n: "${workflow.input.n}" })], "a", "rerun", "a", () => ({
    workflowInput: { n: 2 },
  })),
  "rerun from a task": takenUp(
    [a, simple("b", { x: 1 }), c],
    "a b c",
    "rerun",
    "b c",
    from("b", { taskInput: { y: 2 } }),
  ),
  async "rerun from a branch"(player) {
    const id = await player.start([...fork([[a], [b]], ["a", "b"]), c]);
    await player.work("b");
    await player.fail("a");
    await player.call(
      `POST /workflow/${id}/rerun`,
      from("a")(await player.until(id, (run) => run.status === "FAILED")),
    );
    await player.show(id, has("a", "SCHEDULED"));
  },

  async "retrying a child takes up its parent and its siblings"(player) {
    await player.define("child", [a]);
    await player.define("sibling", [b, c]);
    const sibling = task("SUB_WORKFLOW", "other", { x: 1 }, { subWorkflowParam: { name: "@@sibling", version: 1 } });
    const id = await player.start(fork([[child({ x: 1 })], [sibling], [simple("d")]], ["sub", "other", "d"]));
    const other = await player.work("b");
    const failed = await player.fail("a");
    await player.until(id, (run) => run.status === "FAILED");
    await player.until(other.workflowInstanceId, (run) => run.status === "TERMINATED");
    await player.call(`POST /workflow/${failed.workflowInstanceId}/retry`);
    for (const type of ["a", "c", "d"]) await player.work(type);
    await player.show(id, (run) => run.status === "COMPLETED");
    await player.show(other.workflowInstanceId);
  },

  async "pause and resume"(player) {
    const id = await player.start([a, b]);
    await player.call(`PUT /workflow/${id}/pause`);
    await player.call(`PUT /workflow/${id}/pause`);
    await player.work("a");
    await player.show(id, has("a", "COMPLETED"));
    await player.call(`PUT /workflow/${id}/resume`);
    await player.show(id, has("b", "SCHEDULED"));
  },
  async terminate(player) {
    await player.define("child", [b]);
    const id = await player.start(fork([[a], [child({ x: 1 })]], ["a", "sub"]));
    const inner = await player.poll("b");
    await player.until(id, has("sub", "IN_PROGRESS"));
    await player.call(`DELETE /workflow/${id}?reason=enough`);
    player.note("reason", (await player.show(id)).reasonForIncompletion);
    await player.show(inner.workflowInstanceId);
    await player.call(`DELETE /workflow/${id}`);
  },
  async "terminate a failed run"(player) {
    const id = await player.start([a]);
    await player.fail("a");
    await player.until(id, (run) => run.status === "FAILED");
    await player.call(`DELETE /workflow/${id}`);
    await player.call(`GET /workflow/${id}/status`);
  },
  async skip(player) {
    const id = await player.start([a, b, c]);
    await player.call(`PUT /workflow/${id}/skiptask/b`, {});
    await player.work("a");
    await player.work("c");
    await player.show(id);
  },
  async "actions that the run's state allows or not"(player) {
    const id = await player.start([inline("done", "1")]);
    await player.until(id, (run) => run.status === "COMPLETED");
    await player.call(`PUT /workflow/${id}/pause`);
    await player.call(`DELETE /workflow/${id}`);
    await player.call(`POST /workflow/${id}/retry`);
    await player.call(`POST /workflow/${id}/resetcallbacks`);
    const live = await player.start([a]);
    await player.call(`POST /workflow/${live}/restart`);
    await player.call(`POST /workflow/${live}/rerun`, {});
    await player.call(`DELETE /workflow/${live}/remove`);
    player.note("untouched", outline(await player.must(`GET /workflow/${live}`)));
    await player.call(`DELETE /workflow/${live}/terminate-remove?archiveWorkflow=false`);
    await player.call(`GET /workflow/${live}`);
    await player.call(`DELETE /workflow/${id}/remove?archiveWorkflow=false`);
    await player.call(`GET /workflow/${id}`);
  },
  async "a client's mistakes"(player) {
    const id = await player.start([a, b]);
    await player.call(`PUT /workflow/${id}/resume`);
    await player.call(`POST /workflow/${id}/retry`);
    await player.call(`PUT /workflow/${id}/skiptask/a`, {});
    await player.call(`PUT /workflow/${id}/skiptask/nope`, {});
    await player.call("POST /workflow", "{");
    await player.call(`POST /tasks/${id}/a/NOPE`, {});
    await player.call("GET /tasks/queue/size");
  },
};
