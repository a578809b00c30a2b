/** XXL-JOB's published executors attach to a server with log-in on, knowing only its address and their old token. */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { afterAll, assert, beforeAll, describe, expect, test } from "vitest";
import { runJob } from "../jobs/fleet.ts";
import { LOGIN_ON, logIn } from "../support/access.ts";
import { eventually } from "../support/api.ts";
import { newFolder } from "../support/folders.ts";
import { freePort } from "../support/ports.ts";
import { useServer } from "../support/server.ts";
import { environmentWith, lacksJava, lacksPython } from "./clients.ts";
import { javaExecutor, pythonExecutor } from "./xxl-job/clients.ts";

const [GROUP, TOKEN] = ["xxl-job-executor-sample", "default_token"];
const HANDLERS = ["greet", "explode", "linger", "chatter"];

const CLIENTS = [
  ...["2.3.0", "2.5.0", "3.2.0", "3.3.2"].map((version) => ({
    name: `xxl-job-core ${version}`,
    isJava: true,
    command: () => javaExecutor(version),
  })),
  { name: "pyxxl", isJava: false, command: pythonExecutor },
];

for (const { name, isJava, command } of CLIENTS)
  describe.skipIf(isJava ? lacksJava(17) : lacksPython())(`XXL-JOB's ${name}`, () => {
    const server = useServer({ ...LOGIN_ON, xxlJob: true });
    const executors: { port: number; child: ChildProcess; exited: Promise<unknown>; remove: () => void }[] = [];
    let printed = "";

    const workers = async () => (await server.ok("GET /workers")).results;
    const bothOnline = () => eventually(async () => assert.lengthOf(await workers(), 2, printed), 180_000);
    const logOf = async (id: string) => (await server.ok(`GET /workflow/${id}/logs`)).lines.map(({ log }) => log);
    const logged = (id: string, text: string) =>
      eventually(async () => expect((await logOf(id)).join("\n")).toContain(text));
    const save = (job: string, fields: object) => server.ok(`PUT /jobs/${job}`, { group: GROUP, ...fields });

    async function runOnce(job: string, fields: object): Promise<any> {
      await save(job, fields);
      return server.ended(await runJob(server, job));
    }

    beforeAll(async () => {
      const [program, ...args] = await command();
      server.token = (await logIn(server)).token;
      await server.ok(`PUT /groups/${GROUP}`, { executorToken: TOKEN });
      for (const handler of HANDLERS) await save(handler, { handler, routing: "FIRST" });
      await save("sweep", { handler: "sweep", mode: "BROADCAST" });
      while (executors.length < 2) {
        const [port, { path, remove }] = [await freePort(), newFolder()];
        const settings = [`${server.url}/xxl-job-admin`, GROUP, TOKEN, String(port), path];
        const child = spawn(program, [...args, ...settings], { cwd: path, env: environmentWith({}) });
        for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (printed += chunk));
        executors.push({ port, child, exited: once(child, "exit"), remove });
      }
      await bothOnline();
    }, 600_000);

    afterAll(async () => {
      for (const { child, exited, remove } of executors) {
        child.kill("SIGKILL");
        await exited;
        remove();
      }
    });

    test("registers as a worker of its group, and listens on loopback alone", async () => {
      const addresses = executors.map(({ port }) => `http://127.0.0.1:${port}`).sort();
      expect(await workers()).toMatchObject(addresses.map((workerId) => ({ workerId, group: GROUP })));
      if (!existsSync("/proc/net/tcp")) return;
      for (const { port } of executors) {
        const listening = `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")} 00000000:0000 0A`;
        await eventually(() => expect(readFileSync("/proc/net/tcp", "utf8")).toContain(listening));
      }
    });

    test("succeeds, with its parameter, its message and its log", async () => {
      const run = await server.ended(await runJob(server, "greet", { params: "广州" }));
      expect(run).toMatchObject({ status: "COMPLETED", output: { result: "你好, 广州" }, tasks: [{}] });
      await logged(run.workflowId, "Greeting 广州");
    });

    test("fails, and is retried", async () => {
      const run = await runOnce("explode", { handler: "explode", retryCount: 1 });
      const failed = { status: "FAILED", reasonForIncompletion: expect.stringContaining("库存不足") };
      expect(run).toMatchObject({ status: "FAILED", tasks: [failed, failed] });
      await logged(run.workflowId, "库存不足");
    });

    test("says that it lacks a handler", async () => {
      const run = await runOnce("missing", { handler: "nobodyHasThis" });
      expect(run.status).toBe("FAILED");
      expect(run.reasonForIncompletion).toMatch(/The executor refused it: .*nobodyHasThis/);
    });

    test("shows its log while it runs, and a stop interrupts that run alone", async () => {
      const first = await runJob(server, "linger");
      await logged(first, "Lingering");
      const second = await runJob(server, "linger");
      for (const id of [first, second]) {
        await logged(id, "Lingering");
        expect((await server.run(id)).status).toBe("RUNNING");
        await server.ok(`DELETE /workflow/${id}`);
        await logged(id, "Interrupted");
      }
      await eventually(async () => expect(await workers()).toMatchObject([{ running: 0 }, { running: 0 }]));
      expect((await logOf(first)).join("\n")).not.toContain("has not confirmed");
    });

    test("is interrupted by a timeout", async () => {
      const run = await runOnce("impatient", { handler: "linger", timeoutSeconds: 3 });
      expect(run.tasks).toMatchObject([{ status: "TIMED_OUT" }]);
      await logged(run.workflowId, "Interrupted");
    });

    test("takes its part of a broadcast", async () => {
      const run = await server.ended(await runJob(server, "sweep"));
      expect(run.output.results).toEqual([{ result: "0 of 2" }, { result: "1 of 2" }]);
      expect(new Set(run.tasks.flatMap(({ workerId }) => workerId ?? [])).size).toBe(2);
    });

    test("takes more shards than there are executors", async () => {
      const run = await runOnce("shards", { handler: "sweep", mode: "SHARD", shards: 5 });
      expect(run.output.results).toEqual([0, 1, 2, 3, 4].map((index) => ({ result: `${index} of 5` })));
    });

    test("gives up a long log, each line once", async () => {
      const { tasks } = await server.ended(await runJob(server, "chatter"));
      await eventually(async () => {
        const lines = await server.ok(`GET /tasks/${tasks[0].taskId}/log`);
        const numbers = lines.flatMap(({ log }) => /Line (\d+)\./.exec(log)?.[1] ?? []).map(Number);
        expect(numbers).toEqual(Array.from({ length: 2500 }, (_, line) => line));
      });
    });

    test.runIf(isJava)("runs shell GLUE, and the new text after an edit", async () => {
      const glue = (glueSource: string) =>
        runOnce("script", { handler: "xxl-job:glue", input: { params: "甲", glueType: "GLUE_SHELL", glueSource } });
      const first = await glue('word="got $1"\necho "${word}, shard $2 of $3"');
      expect(first.status).toBe("COMPLETED");
      await logged(first.workflowId, "got 甲, shard 0 of 1");
      expect(await glue("exit 3")).toMatchObject({
        status: "FAILED",
        reasonForIncompletion: expect.stringContaining("(3)"),
      });
    });

    // The Groovy that comes with 2.3.0 cannot read the classes of Java 17.
    test.runIf(isJava && !name.endsWith("2.3.0"))("runs Groovy GLUE", async () => {
      const glueSource = `class Glue extends com.xxl.job.core.handler.IJobHandler {
          void execute() { com.xxl.job.core.context.XxlJobHelper.handleSuccess("sum \${1 + 2}".toString()) }
        }`;
      const run = await runOnce("groovy", {
        handler: "xxl-job:glue",
        input: { glueType: "GLUE_GROOVY", glueSource },
      });
      expect(run.output, run.reasonForIncompletion).toEqual({ result: "sum 3" });
    });

    test("goes on with a run while the server restarts", async () => {
      const id = await runJob(server, "linger");
      await logged(id, "Lingering");
      await server.close();
      await server.open({ port: Number(new URL(server.url).port) });
      await server.ok("GET /workers");
      await eventually(async () => expect((await workers())[0].running).toBe(1));
      await server.ok(`DELETE /workflow/${id}`);
      await logged(id, "Interrupted");
      expect((await logOf(id)).filter((line) => line.includes("Lingering"))).toHaveLength(1);
    });

    test("leaves when it is shut down", async () => {
      executors[0].child.kill("SIGTERM");
      const rest = [{ workerId: `http://127.0.0.1:${executors[1].port}` }];
      await eventually(async () => expect(await workers()).toMatchObject(rest));
    });
  });
