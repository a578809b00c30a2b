import { branch, child, fork, join, loop, noop, simple, task } from "../../support/tasks.ts";
import type { Scenario } from "../play.ts";

export const actions: Scenario[] = [
  {
    name: "a paused run lets its tasks finish, and starts no more",
    tasks: [simple("a"), simple("b")],
    script: `
      resume ! not paused
      pause
      complete a
      tasks: a COMPLETED
      resume
      queued: b`,
  },
  {
    name: "a stopped run stays stopped",
    tasks: [simple("a"), simple("b")],
    script: `
      poll a
      terminate {"reason":"enough"}
      report a {"status":"COMPLETED"}
      nudge
      after 1d
      tasks: a CANCELED
      has: {"status":"TERMINATED","reasonForIncompletion":"enough"}
      pause ! has ended`,
  },
  {
    name: "terminate keeps a failure, and refuses a completed run",
    tasks: [simple("a")],
    script: `
      retry ! must have ended
      fail a
      terminate
      status: FAILED
      retry
      complete a
      terminate ! has ended
      retry ! no task to retry`,
  },
  {
    name: "retry in a fork keeps finished branches, and revives canceled ones",
    tasks: [fork("f", [simple("a")], [simple("b")], [simple("c")]), join("j", "a", "b", "c"), noop("end")],
    script: `
      complete a
      fail b
      retry
      tasks: f COMPLETED, a COMPLETED, b FAILED, c CANCELED, j IN_PROGRESS, b SCHEDULED, c SCHEDULED
      complete b
      complete c
      status end: COMPLETED
      status: COMPLETED`,
  },
  {
    name: "retry in a loop goes on with the pass that failed",
    tasks: [loop("l", 3, [simple("a"), simple("b")])],
    script: `
      complete a__1
      complete b__1
      complete a__2
      fail b__2
      retry
      queued: b__2
      complete b__2
      queued: a__3`,
  },
  {
    name: "retry can go on inside the failed child",
    tasks: [child("sub", [simple("a"), simple("b")]), noop("end")],
    script: `
      complete sub/a
      fail sub/b
      status: FAILED
      retry {"resumeChildren":true}
      tasks sub/: a COMPLETED, b FAILED, b SCHEDULED
      complete sub/b
      tasks: sub COMPLETED, end COMPLETED`,
  },
  {
    name: "retry of a grandchild reopens its ancestors and their canceled tasks",
    tasks: [fork("f", [child("sub", [child("inner", [simple("a")])])], [simple("b")]), join("j")],
    script: `
      fail sub/inner/a
      status: FAILED
      retry sub/inner/
      status: RUNNING
      complete sub/inner/a
      complete b
      status: COMPLETED`,
  },
  {
    name: "restart begins again with the definition's variables",
    definition: { variables: { n: 0 } },
    tasks: [simple("a", { n: "${workflow.variables.n}" }), task("SET_VARIABLE", "set", { n: 1 })],
    script: `
      complete a
      restart
      tasks: a SCHEDULED
      has a: {"seq":1,"inputData":{"n":0}}`,
  },
  {
    name: "a completed run of a workflow that is not restartable stays completed",
    definition: { restartable: false },
    tasks: [noop("a")],
    script: `restart ! not restartable`,
  },
  {
    name: "rerun from a branch keeps the other branch, and joins again",
    tasks: [fork("f", [simple("a1"), simple("a2")], [simple("b")]), join("j", "a2", "b"), noop("end")],
    script: `
      complete a1
      complete a2
      complete b {"n":1}
      rerun a1 {"taskInput":{"edited":true}}
      tasks: f COMPLETED, a1 SCHEDULED, b COMPLETED, j IN_PROGRESS
      input a1: {"edited":true}
      complete a1
      complete a2 {"n":2}
      output j: {"a2":{"n":2},"b":{"n":1}}
      status: COMPLETED`,
  },
  {
    name: "rerun from a switch chooses again",
    input: { way: "x" },
    tasks: [branch("s", "${workflow.input.way}", { x: [simple("x")], y: [simple("y")] })],
    script: `
      complete x
      rerun s {"workflowInput":{"way":"y"}}
      tasks: s COMPLETED, y SCHEDULED`,
  },
  {
    name: "rerun from an earlier pass drops the later ones",
    tasks: [loop("l", 3, [simple("a")]), noop("end")],
    script: `
      complete a__1
      complete a__2
      complete a__3
      rerun a__2
      tasks: l IN_PROGRESS, a__1 COMPLETED, a__2 SCHEDULED
      complete a__2
      complete a__3
      status: COMPLETED`,
  },
  {
    name: "rerun from a dynamic fork forks again",
    tasks: [task("FORK_JOIN_DYNAMIC", "f", { forkTaskName: "t", forkTaskInputs: [1] }), join("j")],
    script: `
      complete _t_0
      rerun f
      tasks: f COMPLETED, _t_0 SCHEDULED, j IN_PROGRESS
      complete _t_0
      status: COMPLETED`,
  },
  {
    name: "rerun from a sub-workflow starts a new child",
    tasks: [child("sub", [simple("a", { n: "${workflow.input.n}" })], { n: 1 })],
    script: `
      complete sub/a
      rerun sub
      input sub/a: {"n":1}
      fail sub/a
      rerun sub {"taskInput":{"n":2}}
      input sub/a: {"n":2}`,
  },
  {
    name: "a skipped task is passed over, with the output that it was given",
    tasks: [
      simple("a"),
      fork("f", [simple("b")], [noop("c")]),
      join("j", "b", "c"),
      simple("d", { got: "${b.output.n}" }),
    ],
    script: `
      skip a ! already started
      skip nothing ! has no task
      skip b {"n":1}
      complete a
      queued: d
      input d: {"got":1}`,
  },
  {
    name: "fix retries with edited input, and keeps finished work",
    input: { city: "Nowhere" },
    tasks: [simple("a"), simple("b", { city: "${workflow.input.city}", unit: "F" })],
    script: `
      complete a
      fail b
      fix {"taskInputs":{"a":{}}} ! is not among the tasks that will run again
      fix {"workflowInput":{"city":"广州"},"taskInputs":{"b":{"unit":"C"}}}
      tasks: a COMPLETED, b FAILED, b SCHEDULED
      input b: {"city":"广州","unit":"C"}`,
  },
  {
    name: "resetting callbacks makes a delayed task due",
    tasks: [simple("a", {}, { startDelay: 3600 })],
    script: `
      queued:
      resetCallbacks
      queued: a`,
  },
  {
    name: "retry of a child takes up its siblings where they stood",
    tasks: [
      fork(
        "f",
        [child("sub", [simple("a")])],
        [child("other", [simple("b"), simple("c")])],
        [simple("waiting")],
        [simple("taken")],
      ),
      join("j"),
    ],
    script: `
      complete other/b
      poll taken
      fail sub/a
      retry sub/
      tasks: f COMPLETED, sub IN_PROGRESS, other IN_PROGRESS, waiting SCHEDULED, taken CANCELED, j IN_PROGRESS, taken SCHEDULED
      tasks other/: b COMPLETED, c CANCELED, c SCHEDULED
      complete sub/a
      complete other/c
      complete waiting
      complete taken
      has: {"status":"COMPLETED","failedReferenceTaskNames":[]}`,
  },
];
