import { branch, child, fork, inline, join, loop, noop, simple, task, wait } from "../../support/tasks.ts";
import type { Scenario } from "../play.ts";

export const operators: Scenario[] = [
  {
    name: "substitutes whole values, text, missing paths, nested expressions and escapes",
    input: { n: 5, o: { a: 1 }, k: "a" },
    tasks: [
      simple("a", {
        whole: "${workflow.input.n}",
        text: "n=${workflow.input.n} o=${workflow.input.o} x=${workflow.input.x}",
        missing: "${workflow.input.x.y}",
        nested: "${workflow.input.o.${workflow.input.k}}",
        escaped: "$${workflow.input.n}",
      }),
    ],
    script: `input a: {"whole":5,"text":"n=5 o={\\"a\\":1} x=null","missing":null,"nested":1,"escaped":"\${workflow.input.n}"}`,
  },
  {
    name: "fills inputs from both templates",
    input: { given: 1 },
    definition: { inputTemplate: { given: 0, filled: 2 } },
    tasks: [
      simple(
        "a",
        { own: "${workflow.input.filled}", gone: "${workflow.input.x}" },
        { taskDefinition: { inputTemplate: { own: 0, gone: "kept", more: 3 } } },
      ),
    ],
    script: `
      input: {"given":1,"filled":2}
      input a: {"own":2,"gone":"kept","more":3}`,
  },
  {
    name: "a switch takes an empty case and not its default, and goes on",
    tasks: [
      branch("s", "x", { x: [] }, [simple("other")]),
      branch("t", "y", { x: [] }, [simple("fallback")]),
      noop("end"),
    ],
    script: `
      tasks: s COMPLETED, t COMPLETED, fallback SCHEDULED
      output t: {"evaluationResult":["y"],"selectedCase":"y"}
      complete fallback
      status: COMPLETED`,
  },
  {
    name: "a decision with an empty case takes its default",
    tasks: [
      task(
        "DECISION",
        "d",
        { n: 1 },
        { caseExpression: "$.n == 1 ? 'x' : 'y'", decisionCases: { x: [] }, defaultCase: [noop("fallback")] },
      ),
    ],
    script: `
      tasks: d COMPLETED, fallback COMPLETED
      output d: {"caseOutput":["x"]}`,
  },
  {
    name: "an exclusive join gives the output of the case that ran",
    tasks: [
      branch("s", "b", { a: [simple("a")], b: [simple("b")] }),
      task("EXCLUSIVE_JOIN", "x", {}, { joinOn: ["a", "b"] }),
    ],
    script: `
      complete b {"from":"b"}
      output: {"from":"b"}`,
  },
  {
    name: "a join waits for the tasks that it names, and the run for all",
    tasks: [fork("f", [simple("a")], [simple("b")]), join("j", "a"), simple("c")],
    script: `
      complete a {"n":1}
      output j: {"a":{"n":1}}
      complete c
      status: RUNNING
      complete b
      status: COMPLETED`,
  },
  {
    name: "a join that names nothing waits for every branch",
    tasks: [fork("f", [simple("a")], [simple("b1"), simple("b2")]), join("j")],
    script: `
      complete a
      complete b1
      status j: IN_PROGRESS
      complete b2
      status: COMPLETED`,
  },
  {
    name: "a join does not wait for a case that was not taken",
    tasks: [fork("f", [branch("s", "no", { yes: [simple("never")] })], [simple("b")]), join("j", "never", "b")],
    script: `
      complete b
      status: COMPLETED`,
  },
  {
    name: "a join waits for the retry of a failed task",
    tasks: [fork("f", [simple("a", {}, { retryCount: 1 })], [simple("b")]), join("j", "a", "b")],
    script: `
      fail a
      complete b
      status j: IN_PROGRESS
      after 60s
      complete a
      status: COMPLETED`,
  },
  {
    name: "a dynamic fork makes a task for each item",
    tasks: [
      task("FORK_JOIN_DYNAMIC", "f", { forkTaskName: "t", forkTaskInputs: [{ n: 1 }, "$${workflow.workflowId}"] }),
      join("j"),
    ],
    script: `
      tasks: f COMPLETED, _t_0 SCHEDULED, _t_1 SCHEDULED, j IN_PROGRESS
      input _t_1: {"input":"\${workflow.workflowId}","__index":1}
      complete _t_1 {"n":2}
      complete _t_0 {"n":1}
      output j: {"_t_0":{"n":1},"_t_1":{"n":2}}
      status: COMPLETED`,
  },
  {
    name: "a dynamic fork takes definitions and their inputs",
    tasks: [
      simple("plan"),
      task(
        "FORK_JOIN_DYNAMIC",
        "f",
        { tasks: "${plan.output.tasks}", inputs: "${plan.output.inputs}" },
        { dynamicForkTasksParam: "tasks", dynamicForkTasksInputParamName: "inputs" },
      ),
      join("j"),
    ],
    script: `
      complete plan {"tasks":[{"name":"t","taskReferenceName":"x","inputParameters":{"own":1}}],"inputs":{"x":{"given":2}}}
      input x: {"own":1,"given":2}
      complete x
      status: COMPLETED`,
  },
  {
    name: "a dynamic fork takes a list of tasks, and may be empty",
    tasks: [
      task("FORK_JOIN_DYNAMIC", "none", { forkTaskName: "t", forkTaskInputs: [] }),
      join("j1"),
      task(
        "FORK_JOIN_DYNAMIC",
        "f",
        { list: { dynamicTasks: [{ taskName: "t", referenceName: "x", input: { n: 1 } }] } },
        { dynamicForkJoinTasksParam: "list" },
      ),
      join("j2"),
    ],
    script: `
      input x: {"n":1}
      complete x
      status: COMPLETED`,
  },
  {
    name: "a dynamic task is the one that its input names",
    tasks: [task("DYNAMIC", "d", { which: "chosen" }, { dynamicTaskNameParam: "which" })],
    script: `
      has d: {"taskType":"chosen","status":"SCHEDULED"}
      complete d
      status: COMPLETED`,
  },
  {
    name: "a loop's condition sees its body's output",
    tasks: [
      task("DO_WHILE", "l", {}, { loopCondition: "if ($.a.more) { true; } else { false; }", loopOver: [simple("a")] }),
    ],
    script: `
      complete a__1 {"more":true}
      complete a__2 {"more":false}
      output l: {"iteration":2,"1":{"a":{"more":true}},"2":{"a":{"more":false}}}
      status: COMPLETED`,
  },
  {
    name: "a loop goes through a list, and skips an empty one",
    input: { some: ["x", "y"], none: [] },
    tasks: [
      task("DO_WHILE", "empty", {}, { items: "${workflow.input.none}", loopOver: [simple("never")] }),
      task(
        "DO_WHILE",
        "l",
        {},
        {
          items: "${workflow.input.some}",
          loopOver: [simple("a", { item: "${l.output.loopItem}", at: "${l.output.loopIndex}" })],
        },
      ),
    ],
    script: `
      output empty: {"iteration":0}
      complete a__1
      input a__2: {"item":"y","at":1}
      complete a__2
      status: COMPLETED`,
  },
  {
    name: "keepLastN drops older passes",
    tasks: [loop("l", 5, [inline("a", "$.n", { n: "${l.output.iteration}" })], { keepLastN: 2 })],
    script: `
      tasks: l COMPLETED, a__4 COMPLETED, a__5 COMPLETED
      output l: {"iteration":5,"4":{"a":{"result":4}},"5":{"a":{"result":5}}}`,
  },
  {
    name: "a fork in a loop joins within each pass",
    tasks: [loop("l", 2, [fork("f", [simple("a")], [simple("b")]), join("j", "a", "b")])],
    script: `
      complete a__1 {"n":1}
      complete b__1
      complete b__2
      status j__2: IN_PROGRESS
      complete a__2 {"n":2}
      output j__2: {"a__2":{"n":2}}
      status: COMPLETED`,
  },
  {
    name: "a join on a loop in a branch waits for its last pass",
    tasks: [fork("f", [loop("l", 2, [simple("a")])], [noop("b")]), join("j", "l", "b")],
    script: `
      complete a__1
      status j: IN_PROGRESS
      complete a__2
      status: COMPLETED`,
  },
  {
    name: "a reference may hold two underscores, also in a loop",
    tasks: [loop("l", 1, [simple("a__b"), simple("c", { got: "${a__b.output.n}" })])],
    script: `
      complete a__b__1 {"n":1}
      input c__1: {"got":1}`,
  },
  {
    name: "a sub-workflow gets its inputs alone, and gives its output",
    tasks: [child("sub", [simple("a")], { n: 1 })],
    definition: { outputParameters: { got: "${sub.output.n}" } },
    script: `
      input sub/: {"n":1,"_systemMetadata":{"dynamic":true}}
      complete sub/a {"n":2}
      output: {"got":2}`,
  },
  {
    name: "variables start from the definition",
    definition: { variables: { a: 1, b: 1 }, outputParameters: { all: "${workflow.variables}" } },
    tasks: [task("SET_VARIABLE", "set", { b: 2 })],
    script: `output: {"all":{"a":1,"b":2}}`,
  },
  {
    name: "scripts use Java's collections, and jq gives every result",
    tasks: [
      inline("java", "$.list.size() + $.map.get('k')", { list: [1, 2], map: { k: 10 } }),
      task("LAMBDA", "lambda", { n: 2, scriptExpression: "return {twice: $.n * 2}" }),
      task("JSON_JQ_TRANSFORM", "jq", { list: [1, 2], queryExpression: ".list[]" }),
    ],
    script: `
      output java: {"result":12}
      output lambda: {"result":{"twice":4}}
      output jq: {"result":1,"resultList":[1,2]}`,
  },
  {
    name: "TERMINATE ends the run from inside a branch, with its own output",
    definition: { outputParameters: { ignored: true } },
    tasks: [
      fork(
        "f",
        [simple("a")],
        [
          simple("b"),
          task("TERMINATE", "t", { terminationStatus: "FAILED", terminationReason: "enough", workflowOutput: 7 }),
        ],
      ),
      join("j", "a"),
    ],
    script: `
      complete b
      tasks: f COMPLETED, a CANCELED, b COMPLETED, j CANCELED, t COMPLETED
      has: {"status":"FAILED","reasonForIncompletion":"enough","output":{"output":7}}
      queued:`,
  },
  {
    name: "a WAIT ends when it is due, and no earlier",
    tasks: [wait("a", "45s"), wait("b", "PT90S"), task("WAIT", "c", { until: "2030-01-01 09:00 Asia/Shanghai" })],
    script: `
      after 44999ms
      status a: IN_PROGRESS
      after 1ms
      status a: COMPLETED
      after 90s
      status b: COMPLETED
      after 3464s
      status: RUNNING
      after 1s
      status: COMPLETED`,
  },
  {
    name: "a signal that comes early is kept, and applied once",
    tasks: [simple("a"), wait("first"), wait("second")],
    script: `
      signal {"n":1}
      complete a
      tasks: a COMPLETED, first COMPLETED, second IN_PROGRESS
      output first: {"n":1}`,
  },
  {
    name: "an early signal reaches the WAIT of a sub-workflow",
    tasks: [simple("a"), child("sub", [wait("inner")]), wait("outer")],
    script: `
      signal {"n":1}
      complete a
      output sub/inner: {"n":1}
      status outer: IN_PROGRESS`,
  },
  {
    name: "a HUMAN task takes an update, early too, but no signal",
    tasks: [task("HUMAN", "first"), task("HUMAN", "second")],
    script: `
      signal
      update second {"ok":2}
      tasks: first IN_PROGRESS
      update first
      output: {"ok":2}`,
  },
  {
    name: "a loop with a blank condition makes one pass, and one whose items are missing makes none",
    tasks: [
      task("DO_WHILE", "once", {}, { loopCondition: "", loopOver: [noop("a")] }),
      task("DO_WHILE", "never", {}, { items: "${workflow.input.nope}", loopOver: [noop("b")] }),
    ],
    script: `
      tasks: once COMPLETED, a__1 COMPLETED, never COMPLETED
      status: COMPLETED`,
  },
  {
    name: "a forked task that has no name goes by its reference",
    tasks: [
      task(
        "FORK_JOIN_DYNAMIC",
        "f",
        { tasks: [{ taskReferenceName: "a", type: "NOOP" }], inputs: {} },
        { dynamicForkTasksParam: "tasks", dynamicForkTasksInputParamName: "inputs" },
      ),
      join("j"),
    ],
    script: `
      has a: {"taskDefName":"a"}
      status: COMPLETED`,
  },
  {
    name: "an inline child may refer to a task that it does not have",
    tasks: [child("sub", [simple("a", { x: "${elsewhere.output.x}" })])],
    script: `
      input sub/a: {"x":null}`,
  },
];
