import { describe, expect, it } from "vitest";
import { eventually } from "../support/api.ts";
import { dialects } from "../support/databases.ts";
import { useServer } from "../support/server.ts";
import { branch, child, fork, inline, join, loop, noop, outline, simple, task, wait } from "../support/tasks.ts";

describe.each(dialects())("operators on %s", (dialect) => {
  const api = useServer({}, dialect);
  const result = async (tasks: object[], more?: Record<string, unknown>) => api.ended(await api.start(tasks, more));

  it("pins a sub-workflow's version when the parent starts, but looks version 0 up when the child does", async () => {
    const save = (version: number) =>
      api.ok("POST /metadata/workflow", {
        name: "versioned",
        version,
        tasks: [noop("n")],
        outputParameters: { version },
      });
    const sub = (ref: string, version?: number) =>
      task("SUB_WORKFLOW", ref, {}, { subWorkflowParam: { name: "versioned", version } });
    await save(1);
    const id = await api.start([simple("beforeChildren"), sub("pinned"), sub("late", 0)]);
    await save(2);
    await api.work("beforeChildren");
    expect((await api.ended(id)).tasks.map((one) => one.outputData.version)).toEqual([undefined, 1, 2]);
  });

  it("shows a task definition without retries or timeouts for a task that nothing defines", async () => {
    const { tasks } = await result([noop("undefined_task")]);
    const taskDefinition = { name: "undefined_task", retryCount: 0, responseTimeoutSeconds: 0, timeoutSeconds: 0 };
    expect(tasks).toMatchObject([{ taskDefinition, workflowTask: { taskDefinition } }]);
  });

  it("passes a worker's output on to a switch and its branch", async () => {
    const id = await api.start([
      simple("ask"),
      branch("choose", "${ask.output.answer}", { yes: [simple("tell", { said: "it was ${ask.output.answer}" })] }),
      noop("after"),
    ]);
    await api.work("ask", "COMPLETED", { answer: "yes" });
    expect((await api.work("tell")).inputData).toEqual({ said: "it was yes" });
    const run = await api.ended(id);
    expect(outline(run)).toEqual(["ask COMPLETED", "choose COMPLETED", "tell COMPLETED", "after COMPLETED"]);
    expect(run.tasks[1].outputData).toEqual({ evaluationResult: ["yes"], selectedCase: "yes" });
  });

  it("loops, nests loops, and names each pass", async () => {
    const run = await result(
      [
        loop("outer", 2, [
          loop("inner", 2, [
            inline("body", "$.a * 10 + $.b", { a: "${outer.output.iteration}", b: "${inner.output.iteration}" }),
          ]),
        ]),
      ],
      {
        outputParameters: { all: "${outer.output}" },
      },
    );
    expect(run.tasks.map((one) => one.referenceTaskName)).toEqual([
      "outer",
      "inner__1",
      "body__1__1",
      "body__1__2",
      "inner__2",
      "body__2__1",
      "body__2__2",
    ]);
    expect(run.output.all["2"].inner).toEqual({
      iteration: 2,
      1: { body: { result: 21 } },
      2: { body: { result: 22 } },
    });
  });

  it("forks and joins", async () => {
    const id = await api.start(
      [fork("fork", [simple("left")], [simple("right1"), simple("right2")]), join("join", "left", "right2")],
      { outputParameters: { joined: "${join.output}" } },
    );
    expect(outline(await api.run(id))).toEqual([
      "fork COMPLETED",
      "left SCHEDULED",
      "right1 SCHEDULED",
      "join IN_PROGRESS",
    ]);
    for (const type of ["right1", "left", "right2"]) await api.work(type, "COMPLETED", { type });
    expect((await api.ended(id)).output.joined).toEqual({ left: { type: "left" }, right2: { type: "right2" } });
  });

  it("forks for each item, into sub-workflows too", async () => {
    await api.ok("PUT /metadata/workflow", [
      { name: "double", tasks: [inline("twice", "$.n * 2", { n: "${workflow.input.input}" })] },
    ]);
    const run = await result([
      task("FORK_JOIN_DYNAMIC", "each", { forkTaskWorkflow: "double", forkTaskInputs: [1, 2, 3] }),
      join("join"),
    ]);
    expect(Object.values(run.tasks.at(-1).outputData).map((output: any) => output.result)).toEqual([2, 4, 6]);
  });

  it("stops a child with its parent", async () => {
    const id = await api.start([child("inner", [wait("forever")])]);
    const { subWorkflowId } = (await api.run(id)).tasks[0];
    await api.ok(`DELETE /workflow/${id}?reason=enough`);
    expect(await api.ended(subWorkflowId)).toMatchObject({ status: "TERMINATED", parentWorkflowId: id });
  });

  it("waits for a duration, and never less", async () => {
    const [one] = (await result([wait("nap", "PT1S")])).tasks;
    expect(one.endTime - one.startTime).toBeGreaterThanOrEqual(1000);
  });

  it("publishes an event to a handler that starts a run", async () => {
    await api.ok("PUT /metadata/workflow", [{ name: "listener", tasks: [noop("heard")] }]);
    const actions = [
      {
        action: "start_workflow",
        start_workflow: { name: "listener", correlationId: "${order}", input: { order: "${order}" } },
      },
    ];
    await api.ok("POST /event", {
      name: "on-order",
      event: "conductor:shop:placed",
      active: true,
      condition: "$.order != 'b'",
      actions,
    });
    for (const order of ["b", "a"])
      await result([task("EVENT", "tell", { order }, { sink: "conductor:placed" })], { name: "shop" });
    await eventually(async () =>
      expect((await api.ok("GET /workflow/search?query=workflowType=listener")).results).toMatchObject([
        { correlationId: "a", event: "conductor:shop:placed" },
      ]),
    );
  });
});
