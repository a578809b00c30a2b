/** Services on Snail Job's published clients, set up as RuoYi-Vue-Plus sets them up, with log-in on. */
import { afterAll, beforeAll, describe, expect, onTestFailed, onTestFinished, test } from "vitest";
import { LOGIN_ON, logIn } from "../support/access.ts";
import { type Api, eventually } from "../support/api.ts";
import { useDatabases } from "../support/databases.ts";
import { freePort } from "../support/ports.ts";
import { TestServer } from "../support/server.ts";
import { lacksJava, lacksPython } from "./clients.ts";
import { lacksLoopback, listenersOn } from "./loopback.ts";
import { type Launch, Service, javaService, pythonService } from "./snail-job/services.ts";

const TOKEN = "SJ_interop_ruoyi_group_0123456789";
const group = "ruoyi_group";
const BEFORE_1_8 = { "model.dto.ExecuteResult": "client.model.ExecuteResult" };
const BEFORE_1_4 = { ...BEFORE_1_8, "callback.complete.": "callback." };

const CLIENTS = [
  { title: "Java 1.9.0", build: () => javaService("1.9.0", "3.5.7"), hasRetries: true },
  { title: "Java 1.4.0", build: () => javaService("1.4.0", "3.3.10", BEFORE_1_8), hasRetries: true },
  { title: "Java 1.3.0 over Netty", build: () => javaService("1.3.0", "3.3.10", BEFORE_1_4), transport: "netty" },
  { title: "Java 1.1.2 over Netty", build: () => javaService("1.1.2", "3.2.2", BEFORE_1_4), transport: "netty" },
  { title: "Python 0.1.3", build: pythonService, isPython: true },
];

for (const { title, build, hasRetries, isPython, transport = "grpc" } of CLIENTS) {
  describe.skipIf(lacksLoopback() || (isPython ? lacksPython() : lacksJava(17)))(`Snail Job's ${title}`, () => {
    const newDatabase = useDatabases();
    const server = new TestServer();
    const [service, second] = [new Service(), new Service()];
    let api: Api;
    let launch: Launch;

    const start = (one: Service, token = TOKEN) => one.start(launch, server.options.snailJob, token);
    const workers = async () => (await api.ok("GET /workers")).results.map(({ workerId }) => workerId);
    const online = (one: Service) =>
      eventually(async () => expect(await workers(), one.printed).toContain(one.address), 150_000);
    const logOf = async (id: string) => (await api.ok(`GET /workflow/${id}/logs`)).lines.map(({ log }) => log);
    const printed = (text: string) => eventually(() => expect(service.printed).toContain(text));

    async function begin(name: string, job: object = {}, input: object = {}): Promise<string> {
      onTestFailed(() => console.log(service.printed.slice(-6000)));
      await api.ok(`PUT /jobs/${name}`, { group, handler: name, ...job });
      return (await api.ok(`POST /jobs/${name}/run`, { input })).workflowId;
    }
    const runOf = async (name: string, job?: object, input?: object) => api.ended(await begin(name, job, input));

    beforeAll(async () => {
      launch = await build();
      const snailJob = await freePort();
      await server.open({
        ...LOGIN_ON,
        db: await newDatabase(),
        port: await freePort(),
        snailJob,
        snailJobTransport: transport,
      });
      const admin = await logIn(server);
      await admin.ok("PUT /namespaces/development", { clientId: "dev" });
      api = admin.as(admin.token, "development");
      await api.ok(`PUT /groups/${group}`, { executorToken: TOKEN });
      await online(await start(service));
    }, 600_000);
    afterAll(async () => {
      await Promise.all([service.kill(), second.kill()]);
      await server.close();
    });

    test("runs a job, whose lines reach its log", async () => {
      const run = await runOf("greet", {}, { params: "广州" });
      expect(run).toMatchObject({ status: "COMPLETED", output: { result: "你好, 广州" } });
      expect(listenersOn(service.port)).toEqual([true]);
      await eventually(async () => expect(await logOf(run.workflowId)).toContain("INFO 问候 广州"));
    });

    test("fails a job, with the reason, and retries it", async () => {
      const refused = await runOf("refuse", { retryCount: 1 });
      expect(refused).toMatchObject({ status: "FAILED", reasonForIncompletion: expect.stringContaining("库存不足") });
      expect(refused.tasks.map(({ status }) => status)).toEqual(["FAILED", "FAILED"]);

      const crashed = await runOf("crash");
      expect(crashed.reasonForIncompletion).toContain("The till is jammed");
      await eventually(async () => expect((await logOf(crashed.workflowId)).join()).toContain("The till is jammed"));
    });

    test("shows a running job's log, and stops that job alone", async () => {
      const [one, other] = [
        await begin("linger", {}, { params: "one" }),
        await begin("linger", {}, { params: "other" }),
      ];
      for (const id of [one, other]) await eventually(async () => expect(await logOf(id)).toContain("INFO lingering"));
      await api.ok(`DELETE /workflow/${one}`);
      await printed("stopped one");
      expect(service.printed).not.toContain("stopped other");
      await api.ok(`DELETE /workflow/${other}`);
      await printed("stopped other");
    });

    test("stops a job that has timed out", async () => {
      const run = await runOf("linger", { timeoutSeconds: 1 }, { params: "late" });
      expect(run.tasks).toMatchObject([{ status: "TIMED_OUT" }]);
      await printed("stopped late");
    });

    test("runs shards", async () => {
      const { output } = await runOf("sweep", { mode: "SHARD", shards: ["north", "south", "西"] });
      // Until 1.2, the client drops a shard's number.
      const place = (index) => (title.includes("1.1.2") ? "null/null" : `${index}/3`);
      expect(output.results).toEqual(
        ["north", "south", "西"].map((name, index) => ({ result: `${place(index)} ${name}` })),
      );
    });

    test("maps, and maps and reduces", async () => {
      const mapped = await runOf("squares", { mode: "MAP" });
      expect(mapped.output.results).toEqual([1, 4, 9, 16].map((result) => ({ result })));
      expect((await runOf("squares", { mode: "MAP", reduce: "squares" })).output).toEqual({ result: 30 });
      expect((await runOf("squares", { mode: "MAP", reduce: "squares", reducers: 2 })).output).toEqual({
        result: { sum: 30, parts: 2 },
      });
    });

    test("passes a workflow's context from job to job", async () => {
      await api.ok("PUT /jobs/doubleTotal", { group, handler: "doubleTotal" });
      const inputParameters = { wfContext: "${workflow.variables}" };
      const tasks = ["a", "b"].map((ref) => ({
        name: "doubleTotal",
        taskReferenceName: ref,
        type: "JOB",
        inputParameters,
      }));
      const run = await api.ended(await api.start(tasks, { group, variables: { total: 3, note: null } }));
      expect(run).toMatchObject({ status: "COMPLETED", variables: { total: 12, note: null } });
    });

    test.skipIf(isPython)("takes its settings", async () => {
      expect((await runOf("settings")).output).toEqual({ result: 1 });
    });

    test.runIf(hasRetries)("hands a failed @Retryable call over, and is called back when it has ended", async () => {
      const itemOf = (order: string, status: string) =>
        eventually(async () => {
          const { results } = await api.ok(`GET /retry-scenes/notice/items?status=${status}`);
          expect(results).toMatchObject([{ input: { bizNo: order } }]);
          return results[0];
        });
      await runOf("order", {}, { params: "订单1 1" });
      const { id, output } = await itemOf("订单1", "COMPLETED");
      expect(output).toEqual({ result: "sent 订单1" });
      expect(await api.ok("GET /retry-scenes/notice")).toMatchObject({ group, handler: "notice", retryCount: 20 });
      await eventually(async () => expect((await logOf(id)).join()).toContain("SUCCESS"));

      const policy = { backoff: ["100ms"], retryCount: 2, onComplete: { handler: "notice:complete" } };
      await api.ok("PUT /retry-scenes/notice", { group, handler: "notice", ...policy });
      await runOf("order", {}, { params: "订单2 4" });
      const dead = await itemOf("订单2", "DEAD");
      expect(dead).toMatchObject({ attempts: 3, lastError: expect.stringContaining("No line for 订单2") });
      await printed("exhausted 订单2");
      await api.ok(`POST /dead-letters/${dead.id}/replay`, {});
      await printed("finished 订单2");
    });

    test("is refused with a wrong token, and with the right one joins a broadcast", async () => {
      onTestFinished(() => second.kill());
      await start(second, "SJ_wrong");
      await eventually(async () => {
        expect((await api.ok("GET /workers/refusals")).results).toMatchObject([
          { address: second.address, group, cause: "TOKEN_WRONG" },
        ]);
      }, 150_000);
      await second.kill();

      await online(await start(second));
      const run = await runOf("greet", { mode: "BROADCAST" }, { params: "all" });
      expect(run.output.results).toEqual([{ result: "你好, all" }, { result: "你好, all" }]);
      expect(run.tasks.flatMap(({ workerId }) => workerId ?? []).sort()).toEqual(
        [service.address, second.address].sort(),
      );
      await second.kill();
      await eventually(async () => expect(await workers()).toEqual([service.address]));
    });

    test("keeps its task through a restart of the server", async () => {
      const id = await begin("linger", {}, { params: "kept" });
      await eventually(async () => expect(await logOf(id)).toContain("INFO lingering"));
      await server.close();
      await server.open();
      await eventually(
        async () => expect((await runOf("greet", { timeoutSeconds: 3 })).status).toBe("COMPLETED"),
        60_000,
      );
      expect((await api.run(id)).tasks).toMatchObject([{ status: "IN_PROGRESS" }]);
      await api.ok(`DELETE /workflow/${id}`);
      await printed("stopped kept");
    });
  });
}
