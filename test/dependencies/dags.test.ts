/** DAGs as a client sees them. `test/engine/dag.test.ts` has their rules. */
import { expect, test } from "vitest";
import { useServer } from "../support/server.ts";
import { noop, outline, simple, task } from "../support/tasks.ts";

const server = useServer();
const after = (node: object, ...dependsOn: unknown[]) => ({ ...node, dependsOn });
const save = (definition: object) => server.ok("PUT /metadata/workflow", [definition]);
const read = (name: string, query = "") => server.ok(`GET /metadata/workflow/${name}${query}`);

test.for([
  [true, [after(noop("a"), "b"), after(noop("b"), "a")], "tasks[0].dependsOn", "a → b → a"],
  [undefined, [noop("a"), after(noop("b"), "a")], "tasks[1].dependsOn", 'needs "dag": true'],
  [true, [after(noop("a"), "z")], "tasks[0].dependsOn[0]", "'z' is not the reference"],
  [true, [noop("a"), after(noop("b"), { task: "a", when: "END" })], "tasks[1].dependsOn[0]", "no field 'when'"],
  [true, [noop("a"), { ...noop("b"), depends_on: ["a"] }], "tasks[1].depends_on", "did you mean 'dependsOn'"],
] as const)("a mistake is a 400 with its path, however the DAG comes (%#)", async ([dag, tasks, path, message]) => {
  const definition = { name: "wrong", dag, tasks };
  for (const [route, body] of [
    ["POST /metadata/workflow", definition],
    ["POST /metadata/workflow/validate", definition],
    ["PUT /metadata/workflow", [definition]],
    ["POST /apply", { workflows: [definition] }],
    ["POST /workflow", { name: "wrong", workflowDef: definition }],
  ] as const) {
    const reply = await server.call(route, body);
    expect([route, reply.status, reply.body.validationErrors]).toEqual([
      route,
      400,
      [{ path: expect.stringContaining(path), message: expect.stringContaining(message) }],
    ]);
  }
});

test("jobs are nodes; a failed run resumes from the failed shard, and a node reruns with what is downstream", async () => {
  const { jobs, runs } = server.client;
  await jobs.save("extract", { handler: "shard", mode: "SHARD", shards: 2 });
  await jobs.save("report", { handler: "report" });
  const tasks = [
    after(task("JOB", "report", { model: "${model.output.n}" }), "model", "aside"),
    after(simple("model"), "extract"),
    task("JOB", "extract"),
    simple("aside"),
  ];
  await save({ name: "nightly", dag: true, tasks });
  const id = await server.ok("POST /workflow/nightly", {});
  await server.work("shard");
  const { inputData } = await server.work("shard", "FAILED");
  await server.work("aside");
  const failed = await server.ended(id);
  expect([failed.status, ...outline(failed).sort()]).toEqual([
    "FAILED",
    "aside COMPLETED",
    "extract FAILED",
    "model SKIPPED",
    "report SKIPPED",
  ]);

  await runs.retry(id, { resumeSubworkflowTasks: true });
  expect((await server.work("shard")).inputData._shard).toEqual(inputData._shard);
  const model = await server.work("model", "COMPLETED", { n: 1 });
  expect((await server.work("report")).inputData.model).toBe(1);
  expect((await server.ended(id)).status).toBe("COMPLETED");

  await runs.rerun(id, { reRunFromTaskId: model.taskId });
  await server.work("model", "COMPLETED", { n: 2 });
  expect((await server.work("report")).inputData.model).toBe(2);
  const again = await server.ended(id);
  expect([again.status, ...outline(again).sort()]).toEqual([
    "COMPLETED",
    ...["aside", "extract", "model", "report"].map((ref) => `${ref} COMPLETED`),
  ]);
});

test.for([
  ["spel", "#taskResult.code == 200 and #total > 10", "COMPLETED", "yes"],
  ["spel", "#taskResult.code == 200 and #total > 11", "COMPLETED", "no"],
  ["spel", "#taskStatus == 'FAILED' and #taskResult.code == 200", "FAILED", "yes"],
  ["javascript", "$.taskResult.code === 200 && $.total > 10", "COMPLETED", "yes"],
] as const)(
  "in %s, %s after a job that is %s leads to %s, and on",
  async ([evaluatorType, expression, status, side]) => {
    await server.client.jobs.save("call", { handler: "call" });
    const tasks = [
      task("JOB", "call"),
      after(task("CONDITION", "check", {}, { evaluatorType, conditions: [{ case: "ok", expression }] }), {
        task: "call",
        on: "END",
      }),
      after(noop("yes"), { task: "check", case: "ok" }),
      after(noop("no"), { task: "check", case: "otherwise" }),
      after(noop("meet"), "yes", "no"),
    ];
    const id = await server.start(tasks, { dag: true, variables: { total: 11 } });
    await server.work("call", status, { result: '{"code": 200}' });
    const run = await server.ended(id);
    expect([run.status, ...outline(run).filter((line) => !line.endsWith("SKIPPED"))]).toEqual([
      status,
      `call ${status}`,
      ...["check", side, "meet"].map((ref) => `${ref} COMPLETED`),
    ]);
  },
);

test("a node that reads one that is not upstream of it gets a warning", async () => {
  const tasks = [
    noop("far"),
    noop("aside"),
    after(noop("near"), "far"),
    after(simple("reader", { a: "${far.output}", b: "${aside.output.n}", c: "${reader.input}" }), "near"),
  ];
  expect((await server.client.workflows.validate({ name: "racing", dag: true, tasks } as any)).warnings).toEqual([
    { path: "tasks[3].inputParameters.b", message: expect.stringContaining("'aside' is not upstream") },
  ]);
});

test("a DAG survives a client that drops our fields, also into a new version", async () => {
  const decide = task("CONDITION", "decide", {}, { conditions: [{ case: "yes", expression: "true" }] });
  const tasks = [after(noop("last"), { task: "decide", case: "yes" }), after(decide, "first"), noop("first")];
  await save({ name: "kept", dag: true, tasks });
  const stored = await read("kept");
  const dropped = JSON.parse(
    JSON.stringify(stored, (key, value) => (["dag", "dependsOn", "conditions"].includes(key) ? undefined : value)),
  );
  await server.ok("POST /metadata/workflow/validate", dropped);
  await save({ ...dropped, description: "edited" });
  await server.ok("POST /metadata/workflow", { ...dropped, version: 2 });
  expect(await read("kept", "?version=1")).toMatchObject({ description: "edited", dag: true, tasks: stored.tasks });
  expect(await read("kept")).toMatchObject({ version: 2, dag: true, tasks: stored.tasks });
  const run = await server.ended(await server.ok("POST /workflow/kept", {}));
  expect(outline(run)).toEqual(["first COMPLETED", "decide COMPLETED", "last COMPLETED"]);
});

test("whoever sends `dag`, or applies a file, replaces the edges", async () => {
  const plain = { name: "replaced", tasks: [noop("a"), noop("b")] };
  for (const [replace, dag] of [
    [() => save({ ...plain, dag: true }), true],
    [() => save({ ...plain, dag: null }), undefined],
    [() => server.client.apply({ workflows: [plain] }), undefined],
  ] as const) {
    await save({ ...plain, dag: true, tasks: [after(noop("a"), "b"), noop("b")] });
    await replace();
    const stored = await read("replaced");
    expect([stored.dag, stored.tasks[0].dependsOn]).toEqual([dag, undefined]);
  }
});
