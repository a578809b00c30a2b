/** Conductor's Java client serves jobs and a retry scene by polling their handlers, with only a worker's token. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { describe, expect, onTestFinished, test } from "vitest";
import { member, useClosedServers } from "../support/access.ts";
import { type Api, eventually } from "../support/api.ts";
import { environmentWith, java, lacksJava } from "./clients.ts";

const start = useClosedServers();

/** Gives an editor of the worker's group, once the worker polls. */
async function serverWithWorker(): Promise<Api> {
  const [command, ...args] = await java("java", 21, "Fleet.java");
  const admin = await start();
  const [editor, { token }] = [await member(admin, "shop"), await member(admin, "shop", "WORKER")];
  const env = environmentWith({ CONDUCTOR_AUTH_KEY: "shop-WORKER", CONDUCTOR_AUTH_SECRET: token });
  const worker = spawn(command, [...args, `${admin.url}/api`], {
    cwd: tmpdir(),
    env,
    stdio: ["pipe", "ignore", "pipe"],
  });
  const exited = once(worker, "exit");
  let printed = "";
  worker.stderr.on("data", (chunk) => (printed += chunk));
  onTestFinished(async () => {
    worker.kill("SIGKILL");
    await exited;
  });
  await eventually(async () => expect((await editor.ok("GET /workers")).results, printed).not.toEqual([]), 120_000);
  return editor;
}

describe.skipIf(lacksJava(21))("a worker on the current Java client", () => {
  test("serves a SINGLE job", async () => {
    const server = await serverWithWorker();
    await server.ok("PUT /jobs/welcome", { handler: "greet", input: { who: "nobody" } });
    const { workflowId } = await server.ok("POST /jobs/welcome/run", { input: { who: "广州" } });

    expect(await server.ended(workflowId)).toMatchObject({
      status: "COMPLETED",
      output: { greeting: "你好, 广州" },
      tasks: [{ taskType: "greet", pollCount: 1 }],
    });
    expect((await server.ok(`GET /workflow/${workflowId}/logs`)).lines).toMatchObject([{ log: "served job" }]);
  });

  test("serves each shard of a SHARD job, and finds _shard in its input", async () => {
    const server = await serverWithWorker();
    const job = { handler: "sweep", mode: "SHARD", shards: ["north", "south", "西"], input: { table: "orders" } };
    await server.ok("PUT /jobs/cleanup", job);
    const run = await server.ended((await server.ok("POST /jobs/cleanup/run", {})).workflowId);

    expect(run.status).toBe("COMPLETED");
    expect(run.output.results).toEqual([
      { index: 0, total: 3, table: "orders_north" },
      { index: 1, total: 3, table: "orders_south" },
      { index: 2, total: 3, table: "orders_西" },
    ]);
    expect(run.tasks.filter(({ taskType }) => taskType === "sweep").map(({ pollCount }) => pollCount)).toEqual([
      1, 1, 1,
    ]);
  });

  test("fails a retry item into the dead letters, and completes its replay", async () => {
    const server = await serverWithWorker();
    await server.ok("PUT /retry-scenes/callback", { handler: "deliver", backoff: ["100ms"], retryCount: 2 });
    const { id } = await server.ok("POST /retry-scenes/callback/items", {
      key: "order-7",
      input: { address: "nowhere" },
    });
    const deadLetters = async () => (await server.ok("GET /dead-letters?scene=callback")).results;

    await server.ended(id);
    expect(await deadLetters()).toMatchObject([
      { id, key: "order-7", attempts: 3, lastError: expect.stringContaining("Nobody is at nowhere") },
    ]);

    await server.ok(`POST /dead-letters/${id}/replay`, { input: { address: "湖南" } });
    const { tasks } = await server.ended(id);
    expect(tasks.map(({ status }) => status)).toEqual(["FAILED", "FAILED", "FAILED", "COMPLETED"]);
    expect(await server.ok("GET /retry-scenes/callback/items/order-7")).toMatchObject({
      status: "COMPLETED",
      output: { deliveredTo: "湖南" },
      replays: 1,
    });
    expect(await deadLetters()).toEqual([]);
  });
});
