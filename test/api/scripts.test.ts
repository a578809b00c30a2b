import { expect, it } from "vitest";
import { useServer } from "../support/server.ts";
import { inline, loop, noop } from "../support/tasks.ts";

const api = useServer();

it("fails a runaway script's own task, while other runs go on", async () => {
  const runaway = await api.start([inline("spin", "while (true) {}")]);
  const other = await api.ended(await api.start([inline("sum", "1 + 1")]));
  expect([other.output, (await api.run(runaway)).status]).toEqual([{ result: 2 }, "RUNNING"]);
  expect((await api.ended(runaway)).tasks).toMatchObject([
    { status: "FAILED", reasonForIncompletion: expect.stringContaining("time limit") },
  ]);
});

it("refuses a syntax error, and shows the text that arrived", async () => {
  const { body } = await api.call("POST /metadata/workflow", {
    name: "eaten",
    tasks: [inline("a", ".temperature > 37 ? Warning : ")],
  });
  expect(body).toMatchObject({ status: 400, validationErrors: [{ path: "tasks[0].inputParameters.expression" }] });
  expect(body.message).toMatch(/quoting.*\.temperature > 37 \? Warning :/);
});

it("makes 10,000 passes of a loop without a duplicate, while other runs go on", async () => {
  const items = Array.from({ length: 10_000 }, (_, index) => index);
  const id = await api.start(
    [{ ...loop("l", 0, [noop("pass")]), loopCondition: undefined, items: "${workflow.input.items}" }],
    { input: { items } },
  );
  const other = await api.run(await api.start([noop("a")]));
  const run = await api.ended(id);
  expect(other.endTime).toBeLessThan(run.endTime);
  expect(run.tasks.slice(1).map((task) => task.iteration - 1)).toEqual(items);
});
