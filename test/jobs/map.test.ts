/** A MAP job, served by a worker that polls and adds children over HTTP. */
import { expect, it } from "vitest";
import { useServer } from "../support/server.ts";
import { runJob } from "./fleet.ts";

const server = useServer();
const add = ({ taskId }, numbers: number[], more: object = {}) =>
  server.call(`POST /tasks/${taskId}/children`, { inputs: numbers.map((n) => ({ n })), ...more });

/** Each child gives its input. */
async function finishChildren(handler: string, count: number): Promise<void> {
  for (let done = 0; done < count; done++) {
    const child = await server.take(handler);
    await server.report(child, "COMPLETED", { n: child.inputData.n });
  }
}

async function numbersOf(id: string): Promise<number[]> {
  return (await server.ended(id)).output.results.map(({ n }) => n);
}

it.each([1, 2])("with %i reducers, a retry after a failed reduce maps nothing again", async (reducers) => {
  const [handler, reduce] = [`split${reducers}`, `gather${reducers}`];
  await server.ok(`PUT /jobs/${handler}`, { handler, mode: "MAP", reduce, reducers });
  const id = await runJob(server, handler);
  const root = await server.take(handler);
  await add(root, [1, 2, 3, 4]);
  await server.report(root);
  await finishChildren(handler, 4);
  const pass = async () => {
    const task = await server.take(reduce);
    await server.report(task, "COMPLETED", { all: task.inputData._map.results.flatMap(({ n, all }) => all ?? n) });
  };
  await server.work(reduce, "FAILED");
  if (reducers > 1) await pass();
  expect((await server.ended(id)).status).toBe("FAILED");

  await server.ok(`POST /workflow/${id}/retry`);
  await pass();
  if (reducers > 1) await pass();
  const { output, tasks } = await server.ended(id);
  expect(output).toEqual({ all: [1, 2, 3, 4] });
  expect(tasks.filter(({ taskType }) => taskType === handler)).toHaveLength(5);
});

it("adds what a retry gives differently, and not what it gives again", async () => {
  await server.ok("PUT /jobs/changing", { handler: "changing", mode: "MAP" });
  const id = await runJob(server, "changing");
  const first = await server.take("changing");
  await add(first, [1, 2]);
  await server.report(first, "FAILED");
  await finishChildren("changing", 2);
  await server.ended(id);

  await server.ok(`POST /workflow/${id}/retry`);
  const second = await server.take("changing");
  await add(second, [1, 3]);
  await add(second, [4]);
  await server.report(second);
  await finishChildren("changing", 2);
  expect(await numbersOf(id)).toEqual([1, 2, 3, 4]);
});

it("takes a call twice only with its offset, and refuses what it cannot add", async () => {
  await server.ok("PUT /jobs/calls", { handler: "calls", mode: "MAP" });
  const id = await runJob(server, "calls");
  const root = await server.take("calls");
  for (const more of [{ offset: 0 }, { offset: 0 }, {}]) expect((await add(root, [1], more)).status).toBe(200);
  expect((await add(root, [2], { offset: 3 })).body.message).toContain("offset is 3, but 2 were added");
  expect((await add(root, [3], { fence: 9 })).body.message).toContain("no longer this worker's");
  await server.report(root);
  expect((await add(root, [4])).status).toBe(409);
  await finishChildren("calls", 2);
  expect(await numbersOf(id)).toEqual([1, 1]);
});
