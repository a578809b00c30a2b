import { describe, expect, it } from "vitest";
import { eventually } from "../support/api.ts";
import { dialects } from "../support/databases.ts";
import { useServer } from "../support/server.ts";
import { branch, fork, inline, join, noop, simple, task, wait } from "../support/tasks.ts";

describe.each(dialects())("definitions on %s", (dialect) => {
  const api = useServer({}, dialect);

  it("keeps versions of a workflow under any name", async () => {
    const name = "订单/处理 100%";
    const path = `/metadata/workflow/${encodeURIComponent(name)}`;
    await api.ok("POST /metadata/workflow", { name, tasks: [noop("one")] });
    expect((await api.call("POST /metadata/workflow", { name, tasks: [noop("other")] })).body).toMatchObject({
      status: 409,
      code: "ALREADY_EXISTS",
    });
    await api.ok("PUT /metadata/workflow", [{ name, version: 2, tasks: [noop("two")] }]);
    expect(await api.ok(`GET ${path}`)).toMatchObject({ version: 2, restartable: true, tasks: [{ name: "two" }] });
    expect((await api.ok("GET /metadata/workflow/names-and-versions"))[name]).toMatchObject([
      { version: 1 },
      { version: 2 },
    ]);
    await api.ok(`DELETE ${path}/2`);
    expect((await api.ok(`GET ${path}`)).tasks[0].name).toBe("one");
    expect((await api.call(`DELETE ${path}/2`)).status).toBe(404);
  });

  it("saves none of a list in which one is wrong", async () => {
    const { body } = await api.call("PUT /metadata/workflow", [
      { name: "good", tasks: [noop("a")] },
      { name: "bad", tasks: [noop("a"), noop("a")] },
    ]);
    expect(body.validationErrors).toMatchObject([{ path: "[1].tasks[1].taskReferenceName" }]);
    expect((await api.call("GET /metadata/workflow/good")).status).toBe(404);
  });

  it("copies a task definition into a run when it starts", async () => {
    await api.ok("PUT /metadata/taskdefs", { name: "copied", retryCount: 1, retryDelaySeconds: 0 });
    await api.ok("POST /metadata/workflow", { name: "copies", tasks: [task("SIMPLE", "copied")] });
    await api.ok("POST /workflow/copies");
    await api.ok("POST /metadata/taskdefs", [{ name: "copied", retryCount: 7 }]);
    await api.ok("POST /workflow/copies");
    expect([await api.take("copied"), await api.take("copied")].map((one) => one.taskDefinition.retryCount)).toEqual([
      1, 7,
    ]);
    await api.ok("DELETE /metadata/taskdefs/copied");
    expect((await api.call("GET /metadata/taskdefs/copied")).status).toBe(404);
  });

  it("lets a handler end another run's WAIT, and shows what went wrong for it", async () => {
    const actions = [
      {
        action: "complete_task",
        complete_task: { workflowId: "${target}", taskRefName: "paid", output: { amount: "${amount}" } },
      },
    ];
    await api.ok("POST /event", { name: "payments", event: "conductor:bank:tell", active: true, actions });
    const publish = (target: string) =>
      api.start([task("EVENT", "tell", { target, amount: 5 }, { sink: "conductor" })], { name: "bank" });
    const id = await api.start([wait("paid")]);
    await publish(id);
    expect((await api.ended(id)).output).toMatchObject({ amount: 5, "conductor.event.name": "conductor:bank:tell" });
    await publish("nobody");
    await eventually(async () =>
      expect(await api.ok("GET /event/conductor:bank:tell")).toMatchObject([
        { recentProblems: [{ reason: expect.stringContaining("nobody") }] },
      ]),
    );
    expect((await api.call("PUT /event", { name: "absent", event: "e", actions })).status).toBe(404);
  });
});

describe("checking a workflow", () => {
  const api = useServer();
  const check = (...tasks: object[]) => api.call("POST /metadata/workflow/validate", { name: "checked", tasks });

  it.for<[string, object[], string, string]>([
    ["a fork without a join", [fork("f", [noop("a")])], "tasks[0].type", "must be followed by a JOIN"],
    ["an unknown joinOn", [fork("f", [noop("a")]), join("j", "b")], "tasks[1].joinOn", "'b'"],
    ["Python", [inline("a", "1", { evaluatorType: "python" })], "tasks[0].inputParameters.evaluatorType", "python"],
    [
      "a misspelt reference",
      [noop("weather"), simple("a", { t: "${wether.output.t}" })],
      "tasks[1].inputParameters.t",
      "did you mean 'weather'",
    ],
    ["a server's variable", [simple("a", { t: "${HOME}" })], "tasks[0].inputParameters.t", "not a task"],
    [
      "a bad duration, however deep",
      [branch("s", 1, { x: [wait("w", "soon")] })],
      'tasks[0].decisionCases["x"][0].inputParameters.duration',
      "90s",
    ],
    ["a task without a reference", [{ name: "a" }], "tasks[0].taskReferenceName", "is required"],
  ])("refuses %s", async ([, tasks, path, message]) => {
    expect((await check(...tasks)).body).toMatchObject({
      status: 400,
      validationErrors: [{ path, message: expect.stringContaining(message) }],
    });
  });

  it("warns of a type that it does not run, by name", async () => {
    const { status, headers } = await check(task("LLM_TEXT_COMPLETE", "问"), task("翻译", "b"));
    expect(status).toBe(200);
    expect(
      JSON.parse(headers.get("downbeat-warnings")!).map(({ message }) => /run (\S+) tasks/.exec(message)?.[1]),
    ).toEqual(["LLM_TEXT_COMPLETE", "翻译"]);
  });
});
