/** DAGs and sensors in the workflow builder, played by `downbeat/testing`. */
import { expect, test } from "vitest";
import { dag, workflow } from "../../src/sdk/index.ts";
import { runWorkflow } from "../../src/testing/index.ts";

const HOUR = 3_600_000;
const edgesOf = ({ tasks }) => Object.fromEntries(tasks.map((one) => [one.taskReferenceName, one.dependsOn]));

test("a node waits for what it is put after, and for what it takes from", () => {
  const built = dag("edges", (flow: any) => {
    const a = flow.task("a", { day: flow.input.day, text: "$${b.output}" });
    const b = flow.task("b", {});
    const c = flow.after(a).task("c", { text: `${a.n} and ${b.n}` });
    const later = flow.after(flow.endOf(c));
    later.task("d", { from: a.n });
    later.wait("1s");
    const [inner] = flow.after(b).parallel(
      () => flow.task("inner", {}),
      () => flow.task("beside", { from: c.n }),
    );
    flow.after(flow.failureOf(inner)).choose(flow.input.x, { x: () => flow.task("chosen", {}) });
    flow.task("last", { from: inner.n });
  });
  expect(built.dag).toBe(true);
  expect(edgesOf(built)).toEqual({
    a: undefined,
    b: undefined,
    c: ["a", "b"],
    d: [{ task: "c", on: "END" }],
    wait: [{ task: "c", on: "END" }],
    fork: ["b", "c"],
    join: undefined,
    switch: [{ task: "fork", on: "FAILURE" }],
    last: ["fork"],
  });
});

test("an edge that can mean nothing is refused", () => {
  expect(() => dag("w", (flow) => flow.after(flow.input))).toThrow("Only a step can be waited for");
  expect(() => dag("w", (flow) => flow.parallel(() => flow.after(flow.wait("1s"))))).toThrow("'after' is for nodes");
});

const nightly = dag("nightly", (flow: any) => {
  const { file } = flow.sensor({ file: `${flow.input.day}.csv`, condition: "#file.size > 0", intervalSeconds: 3600 });
  const loaded = flow.task("load", { path: file.path }, { retryCount: 0 });
  const size = flow.after(loaded).decide({ big: "#taskResult.rows > #most" }, { most: flow.input.most });
  flow
    .after(flow.after(size.big).task("reindex", {}), flow.after(size.otherwise).task("append", {}))
    .task("report", {});
  flow.after(flow.failureOf(loaded)).task("alarm", {});
});

test.for([
  [11, "COMPLETED", ["load", "reindex", "report"]],
  [10, "COMPLETED", ["load", "append", "report"]],
  [undefined, "FAILED", ["load", "alarm"]],
] as const)("a built DAG that loads %s rows ends %s", async ([rows, status, expected]) => {
  const worked: string[] = [];
  const work = (name) => (context) => {
    worked.push(name);
    if (name === "load" && !rows) throw new Error("Broken");
    return { rows, ...context.input };
  };
  const run = await runWorkflow(nightly, {
    now: HOUR,
    input: { day: "monday", most: 10 },
    handlers: Object.fromEntries(["load", "reindex", "append", "report", "alarm"].map((name) => [name, work(name)])),
    // It is there at the second look, and filled at the third.
    sensor: ({ file }, now) => (now > HOUR ? { file: { path: `/in/${file}`, size: now - 2 * HOUR } } : undefined),
  });
  expect([run.status, run.endTime, worked]).toEqual([status, 3 * HOUR, expected]);
  expect(run.tasks[1]!.inputData.path).toBe("/in/monday.csv");
});

test("a sensor that sees nothing times out, and one without a mock is an error", async () => {
  const waiting = workflow("w", (flow) => void flow.sensor({ file: "a", timeoutSeconds: 30 }));
  const run = await runWorkflow(waiting, { now: HOUR, sensor: () => undefined });
  expect([run.status, run.endTime]).toEqual(["TIMED_OUT", HOUR + 30_000]);
  await expect(runWorkflow(waiting)).rejects.toThrow("option 'sensor'");
});
