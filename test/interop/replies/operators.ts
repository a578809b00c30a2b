import { type Scenario, has, isEnded } from "./player.ts";
import { child, choose, dynamicFork, fork, inline, loop, simple, task, toEnd } from "./tasks.ts";

const [a, b, c] = [simple("a"), simple("b"), simple("c")];
const terminate = (terminationStatus: string, more = {}) => task("TERMINATE", "stop", { terminationStatus, ...more });
const decision = (more: object) =>
  task("DECISION", "pick", { value: "x" }, { decisionCases: { x: [], y: [b] }, defaultCase: [a], ...more });

const withChild =
  (tasks: unknown[], steps: string): Scenario =>
  async (player) => {
    await player.define("child", [simple("a", { got: "${workflow.input.x}" })]);
    await toEnd(tasks, steps)(player);
  };

const http =
  (path: string, input = {}): Scenario =>
  async (player) => {
    const id = await player.start([
      task("HTTP", "call", { http_request: { uri: player.site + path, method: "GET", ...input } }),
    ]);
    const [{ status, outputData }] = (await player.until(id, isEnded)).tasks;
    const { headers, ...response } =
      typeof outputData.response === "string" ? { headers: {}, text: true } : outputData.response;
    player.note("task", { status, response, header: headers["X-Site"], lowerCase: headers["x-site"] });
  };

export const operators: Record<string, Scenario> = {
  "a sequence": toEnd([a, simple("b", { from: "${a.output.by}" })], "a b"),
  DYNAMIC: toEnd([task("DYNAMIC", "any", { what: "@@a" }, { dynamicTaskNameParam: "what" })], "a"),
  "SET_VARIABLE and NOOP": toEnd(
    [task("SET_VARIABLE", "set", { x: 1, y: { z: "${workflow.variables.y}" } }), task("NOOP", "noop", { x: 1 })],
    "",
    { variables: { y: 2, w: 3 } },
  ),
  INLINE: toEnd([inline("js", "$.x * 2", { x: 2 }), inline("param", "x", { x: [1], evaluatorType: "value-param" })]),
  LAMBDA: toEnd([
    task("LAMBDA", "fn", { x: 2, scriptExpression: "if ($.x > 1) { return {big: true}; } return null;" }),
  ]),

  "SWITCH takes a case": toEnd([choose("x", { x: [a] }, [b]), c], "a c"),
  "SWITCH takes the default": toEnd([choose(null, { x: [b] }, [a]), c], "a c"),
  "SWITCH with an empty case": toEnd([choose(1, { 1: [] }, [b]), c], "c"),
  "SWITCH by a script": toEnd(
    [
      task(
        "SWITCH",
        "pick",
        { t: 38 },
        { evaluatorType: "javascript", expression: "$.t > 37", decisionCases: { true: [a] } },
      ),
    ],
    "a",
  ),
  "SWITCH in a SWITCH": toEnd([choose("x", { x: [choose("y", { y: [a] }, [], "inner"), b] }), c], "a b c"),
  "DECISION with an empty case": toEnd([decision({ caseValueParam: "value" })], "a"),
  "DECISION by a script": toEnd([decision({ caseExpression: "$.value == 'x' ? 'y' : 'x'" })], "b"),
  EXCLUSIVE_JOIN: toEnd(
    [choose("y", { x: [a], y: [b] }), task("EXCLUSIVE_JOIN", "one", {}, { joinOn: ["a", "b"] })],
    "b",
  ),

  FORK_JOIN: toEnd([...fork([[a], [b]], ["a", "b"]), simple("c", { all: "${fork_join.output}" })], "b a c"),
  "a fork's output with branches of several steps": toEnd(fork([[a, c], [b]], ["c", "b"]), "b a c"),
  "a JOIN on one of two branches": toEnd([...fork([[a], [b]], ["a"]), c], "a c b"),
  "a fork in a fork": toEnd(fork([fork([[a], [b]], ["a", "b"], "inner"), [c]], ["inner_join", "c"]), "a b c"),
  "an optional branch fails": toEnd([...fork([[simple("a", {}, { optional: true })], [b]], ["a", "b"]), c], "!a b c"),
  "a branch fails": toEnd([...fork([[a], [b]], ["a", "b"]), c], "!a"),
  "a permissive branch fails": toEnd(
    [...fork([[simple("a", {}, { permissive: true })], [simple("b", {}, { permissive: true })]], ["a", "b"]), c],
    "!a b",
  ),
  "an empty joinOn": toEnd(fork([[a], [b]], []), "a b"),

  "a dynamic fork over inputs": toEnd(dynamicFork({ forkTaskName: "@@a", forkTaskInputs: [{ x: 1 }, 7] }), "a a"),
  "a dynamic fork of a system task": toEnd(
    dynamicFork({ forkTaskType: "INLINE", forkTaskInputs: [{ evaluatorType: "graaljs", expression: "1" }] }),
  ),
  "two dynamic forks": toEnd(
    [
      ...dynamicFork({ forkTaskName: "@@a", forkTaskInputs: [1] }),
      ...dynamicFork({ forkTaskName: "@@a", forkTaskInputs: [2] }, {}, "again"),
    ],
    "a a",
  ),
  "an empty dynamic fork": toEnd([...dynamicFork({ forkTaskName: "@@a", forkTaskInputs: [] }), c], "c"),
  "a dynamic fork of definitions": toEnd(
    dynamicFork(
      { tasks: [simple("a", { own: 1 }), b], inputs: { a: { x: 1 }, b: {} } },
      { dynamicForkTasksParam: "tasks", dynamicForkTasksInputParamName: "inputs" },
    ),
    "a b",
  ),
  "a dynamic fork of a task list": toEnd(
    dynamicFork(
      { list: { dynamicTasks: [{ taskName: "@@a", referenceName: "one", type: "SIMPLE", input: { x: 1 } }] } },
      { dynamicForkJoinTasksParam: "list" },
    ),
    "a",
  ),
  "a dynamic fork of sub-workflows": withChild(
    dynamicFork({ forkTaskWorkflow: "@@child", forkTaskWorkflowVersion: "1", forkTaskInputs: [{ x: 1 }] }),
    "a",
  ),
  "a dynamic fork whose items hold expressions": toEnd(
    dynamicFork({ forkTaskName: "@@a", forkTaskInputs: "${workflow.input.items}" }),
    "a",
    { input: { n: 5, items: [{ x: "${workflow.input.n}" }] } },
  ),

  DO_WHILE: toEnd(
    [
      loop(2, [simple("a", { pass: "${loop.output.iteration}" }), b], { x: 1 }),
      simple("c", { first: "${loop.output.1.a.by}", last: "${b.output}" }),
    ],
    "a b a b c",
  ),
  "a loop ends the workflow": toEnd([loop(2, [a])], "a a"),
  "a loop reads its body": toEnd(
    [task("DO_WHILE", "loop", {}, { loopCondition: "$.a.by !== 'a'", loopOver: [a] })],
    "a",
  ),
  "a loop over items": toEnd(
    [
      task(
        "DO_WHILE",
        "loop",
        {},
        {
          items: "${workflow.input.l}",
          loopCondition: "true",
          loopOver: [simple("a", { item: "${loop.output.loopItem}", index: "${loop.output.loopIndex}" })],
        },
      ),
    ],
    "a a",
    { input: { l: ["x", "y"] } },
  ),
  "a loop over no items": toEnd(
    [task("DO_WHILE", "loop", {}, { items: "${workflow.input.l}", loopCondition: "true", loopOver: [a] }), c],
    "c",
    { input: { l: [] } },
  ),
  "a loop with a blank condition": toEnd(
    [task("DO_WHILE", "loop", {}, { loopCondition: "", loopOver: [a] }), c],
    "a c",
  ),
  "a loop over items that are missing": toEnd(
    [task("DO_WHILE", "loop", {}, { items: "${workflow.input.l}", loopCondition: "", loopOver: [a] }), c],
    "c",
  ),
  "a loop over one item that is no list": toEnd([
    task("DO_WHILE", "loop", { _items: "x" }, { loopCondition: "", loopOver: [task("NOOP", "noop")] }),
  ]),
  keepLastN: toEnd([loop(4, [a], { keepLastN: 2 })], "a a a a"),
  "a fork in a loop": toEnd([loop(2, fork([[a], [b]], ["a", "b"]))], "a b a b"),
  "a SWITCH in a loop": toEnd([loop(2, [choose("${loop.output.iteration}", { 1: [a] }, [b]), c])], "a c b c"),
  "a dynamic fork in a loop": toEnd([loop(2, dynamicFork({ forkTaskName: "@@a", forkTaskInputs: [1] }))], "a a"),
  "a loop's task fails": toEnd([loop(3, [a])], "a !a"),

  SUB_WORKFLOW: withChild([child({ x: 1 }), simple("c", { got: "${sub.output.by}" })], "a c"),
  "a sub-workflow fails": withChild([child({ x: 1 })], "!a"),
  "an optional sub-workflow fails": withChild([child({ x: 1 }, { optional: true }), c], "!a c"),
  async "what a sub-workflow inherits"(player) {
    const inner = { name: "@@inner", tasks: [a] };
    const request = { correlationId: "c1", priority: 3, taskToDomain: { "*": "blue" } };
    await player.start([child({ x: 1 }, { subWorkflowParam: { name: "@@inner", workflowDefinition: inner } })], {
      request,
    });
    const { workflowInstanceId } = await player.poll("a", "&domain=blue");
    await player.call(
      `GET /workflow/${workflowInstanceId}`,
      undefined,
      ({ input, correlationId, priority, taskToDomain, parentWorkflowId, parentWorkflowTaskId }) => ({
        input,
        correlationId,
        priority,
        taskToDomain,
        parentWorkflowId,
        parentWorkflowTaskId,
      }),
    );
  },
  async "whose expressions an inline sub-workflow has"(player) {
    const inner = { name: "@@inner", tasks: [simple("a", { n: "${workflow.input.n}", outer: "${b.output.by}" })] };
    await player.start(
      [b, child({ n: "child" }, { subWorkflowParam: { name: "@@inner", workflowDefinition: inner } })],
      { input: { n: "parent" } },
    );
    await player.work("b");
    player.note("input", (await player.poll("a")).inputData);
  },
  async "which version a sub-workflow runs"(player) {
    await player.define("child", [b]);
    const latest = (ref: string, version?: number) =>
      task("SUB_WORKFLOW", ref, { x: 1 }, { subWorkflowParam: { name: "@@child", version } });
    const id = await player.start([a, latest("pinned"), latest("late", 0)]);
    await player.define("child", [b], { version: 2 });
    await player.work("a");
    for (const label of ["with no version", "with version 0"]) {
      const { workflowInstanceId } = await player.work("b");
      player.note(label, (await player.must(`GET /workflow/${workflowInstanceId}`)).workflowVersion);
    }
    await player.show(id);
  },
  async START_WORKFLOW(player) {
    await player.define("child", [a]);
    const id = await player.start(
      [task("START_WORKFLOW", "go", { startWorkflow: { name: "@@child", input: { x: 1 } } })],
      { request: { correlationId: "c1" } },
    );
    const { output } = await player.show(id);
    await player.call(
      `GET /workflow/${output.workflowId}`,
      undefined,
      ({ input, correlationId, parentWorkflowId }) => ({ input, correlationId, parentWorkflowId }),
    );
  },

  "TERMINATE as completed": toEnd([terminate("COMPLETED", { workflowOutput: { x: 1 } }), a], "", {
    outputParameters: { y: 2 },
  }),
  "TERMINATE with no output": toEnd([terminate("COMPLETED")], "", { outputParameters: { y: 2 } }),
  "TERMINATE as failed": toEnd([terminate("FAILED", { terminationReason: "why", workflowOutput: "text" })]),
  "TERMINATE in a branch": toEnd(fork([[a, terminate("TERMINATED")], [b]], ["stop", "b"]), "a"),

  "WAIT for a duration": toEnd([task("WAIT", "wait", { duration: "1s" })]),
  "WAIT until a past time": toEnd([task("WAIT", "wait", { until: "2020-01-01 10:00 UTC" })]),
  async "WAIT and HUMAN are updated from outside"(player) {
    const id = await player.start([task("WAIT", "wait", { x: 1 }), task("HUMAN", "human", { y: 1 })]);
    await player.show(id, has("wait", "IN_PROGRESS"));
    await player.call(`POST /tasks/${id}/COMPLETED/signal`, { signal: 1 });
    await player.show(id, has("human", "IN_PROGRESS"));
    await player.call(`POST /tasks/${id}/human/COMPLETED`, { approved: true });
    await player.show(id);
  },
  EVENT: toEnd([
    task("EVENT", "tell", { x: 1 }, { sink: "conductor" }),
    task("EVENT", "named", {}, { sink: "conductor:news" }),
  ]),

  "HTTP with JSON": http("/echo?q=1", { method: "POST", body: { x: "广州" }, headers: { "X-Sent": "1" } }),
  "HTTP with a text body": http("/echo", { method: "PUT", body: "plain", contentType: "text/plain" }),
  "HTTP with an encoded address": http("/echo?q=a%20b&r=c d"),
  "HTTP with a text reply": http("/text"),
  "HTTP with no reply body": http("/empty"),
  "HTTP with an error": http("/missing"),
};
