/** An item's key and its suspension hold on every way by which its task could come back. */
import { expect, it } from "vitest";
import { useServer } from "../support/server.ts";
import { BareWorker } from "./fleet.ts";

const server = useServer();

async function scene(name: string, retryCount: number) {
  await server.ok(`PUT /retry-scenes/${name}`, { handler: name, backoff: ["0s"], retryCount });
  return {
    add: async (): Promise<string> => (await server.ok(`POST /retry-scenes/${name}/items`, { key: "k" })).id,
    act: (verb: string) => server.ok(`POST /retry-scenes/${name}/items/k/${verb}`),
  };
}

it.each(["retry", "restart", "rerun"])("an item takes its key back on a %s of its run", async (verb) => {
  const { add } = await scene(verb, 0);
  const dead = await add();
  await server.work(verb, "FAILED");
  const newer = await add();
  expect((await server.call(`POST /workflow/${dead}/${verb}`, {})).body.message).toContain(`${newer} has the same key`);

  await server.work(verb);
  await server.ok(`POST /workflow/${dead}/${verb}`, {});
  expect(await add()).toBe(dead);
});

it.each(["RETURNED", "FAILED"])("an item that is suspended in a worker's hands rests once it is %s", async (status) => {
  const { add, act } = await scene(status, 1);
  const worker = await BareWorker.connect(server, { handlers: [status] });
  await add();
  const [task] = await worker.tasks(1);
  await act("suspend");
  worker.send({ type: "drain" });
  await worker.finish(task, status);
  expect((await server.call(`GET /tasks/poll/${status}`)).status).toBe(204);
  await act("resume");
  expect((await server.take(status)).correlationId).toBe("k");
});

it("so does one that a polling worker puts off", async () => {
  const { add, act } = await scene("later", 1);
  await add();
  const task = await server.take("later");
  await act("suspend");
  await server.report(task, "IN_PROGRESS");
  expect((await server.call("GET /tasks/poll/later")).status).toBe(204);
  await act("resume");
  expect((await server.take("later")).taskId).toBe(task.taskId);
});

it("a call that succeeds during a suspension is not made again", async () => {
  const { add, act } = await scene("meanwhile", 1);
  const id = await add();
  const task = await server.take("meanwhile");
  await act("suspend");
  await server.report(task);
  expect(await act("resume")).toMatchObject({ status: "COMPLETED", attempts: 1 });
  expect((await server.run(id)).tasks).toHaveLength(1);
});
