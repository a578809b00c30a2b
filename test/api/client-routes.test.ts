/** Routes that Conductor's published clients call, and that its open-source server lacks. */
import { expect, it } from "vitest";
import { useServer } from "../support/server.ts";
import { simple, wait } from "../support/tasks.ts";

const api = useServer();

it("creates a list of event handlers, all or none, and reads one by its name", async () => {
  const handler = (name: string) => ({
    name,
    event: "conductor:shop:placed",
    actions: [{ action: "start_workflow", start_workflow: { name: "ship" } }],
  });
  await api.ok("POST /event", [handler("one"), handler("two")]);
  expect(await api.ok("GET /event/handler/two")).toMatchObject(handler("two"));
  expect((await api.call("POST /event", [handler("three"), handler("one")])).status).toBe(409);
  expect((await api.call("GET /event/handler/three")).status).toBe(404);
});

it("finds the runs of several workflows by correlation id", async () => {
  const start = (name: string, correlationId: string) =>
    api.ok("POST /workflow", { name, correlationId, workflowDef: { name, tasks: [wait("hold")] } });
  const [pack, ship] = [await start("pack", "a"), await start("ship", "b"), await start("bill", "a")];
  expect(
    await api.ok("POST /workflow/correlated/batch", {
      workflowNames: ["pack", "ship"],
      correlationIds: ["a", "b", "c"],
    }),
  ).toMatchObject({ a: [{ workflowId: pack }], b: [{ workflowId: ship }], c: [] });
});

it("sets variables and ends a task in one step, or does neither", async () => {
  const id = await api.start([wait("hold")], {
    outputParameters: { v: "${workflow.variables.v}", x: "${hold.output.x}" },
  });
  const state = (taskReferenceName?: string) =>
    api.call(`POST /workflow/${id}/state`, {
      taskReferenceName,
      taskResult: { status: "COMPLETED", outputData: { x: 2 } },
      variables: { v: 1 },
    });
  expect((await state("nope")).status).toBe(404);
  expect((await state()).status).toBe(400);
  expect((await api.run(id)).variables).toEqual({});
  expect((await state("hold")).body).toMatchObject({ status: "COMPLETED", output: { v: 1, x: 2 } });
});

it("acknowledges a task for as long as it is in progress", async () => {
  await api.start([simple("acked")]);
  const task = await api.take("acked");
  expect((await api.call(`POST /tasks/${task.taskId}/ack`)).text).toBe("true");
  await api.report(task);
  expect((await api.call(`POST /tasks/${task.taskId}/ack`)).text).toBe("false");
});
