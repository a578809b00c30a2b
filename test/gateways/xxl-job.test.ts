import { afterEach, describe, expect, it, vi } from "vitest";
import { runJob } from "../jobs/fleet.ts";
import { eventually } from "../support/api.ts";
import { useServer } from "../support/server.ts";
import { StandIn, hasLog, logOf } from "./xxl-job-executor.ts";

const server = useServer({ xxlJob: true });
let groups = 0;

/** A job in a group of its own, and that group's executors in the order of their names. */
async function setUp(fields: object = {}, count = 1) {
  const job = `app-${++groups}`;
  await server.ok(`PUT /groups/${job}`);
  await server.ok(`PUT /jobs/${job}`, { group: job, handler: "report", ...fields });
  const executors = await Promise.all(Array.from({ length: count }, () => StandIn.attach(server, job)));
  executors.sort((a, b) => (a.url < b.url ? -1 : 1));
  return { job, executors, executor: executors[0], start: (input?: object) => runJob(server, job, input) };
}

const workersOf = async (group: string) =>
  (await server.ok("GET /workers")).results.filter((worker) => worker.group === group);
const refusalsOf = async (group: string) =>
  (await server.ok("GET /workers/refusals")).results.filter((refusal) => refusal.group === group);
const hangUp = (_body: unknown, response: any) => response.destroy();

/** Makes the server's clocks run ten times as fast. Its timers keep their pace. */
function hurryTime(): void {
  for (const clock of [performance, Date]) {
    const real = clock.now.bind(clock);
    const from = real();
    vi.spyOn(clock, "now").mockImplementation(() => Math.round(from + (real() - from) * 10));
  }
}
afterEach(() => vi.restoreAllMocks());

describe("a run", () => {
  it("is dispatched in the executor's words, and ends with its result and its whole log", async () => {
    const { job, executor, start } = await setUp({ input: { params: "日报 ${x}" }, timeoutSeconds: 600 });
    expect(await workersOf(job)).toMatchObject([
      { workerId: executor.url, queues: ["report"], labels: { gateway: "xxl-job" } },
    ]);
    const id = await start();
    const run = await executor.run();
    expect(run).toMatchObject({
      executorHandler: "report",
      executorParams: "日报 ${x}",
      executorBlockStrategy: "SERIAL_EXECUTION",
      glueType: "BEAN",
      broadcastIndex: 0,
      broadcastTotal: 1,
    });
    expect(run.executorTimeout).toBeGreaterThan(500);
    expect(run.jobId).toBeLessThan(2 ** 31);
    await hasLog(server, id, ["HEADING", "started"]);

    executor.write(run, "a<br>b\r\n\nlast\n");
    expect(await executor.finish(run, 200, "完成")).toMatchObject({ code: 200 });
    expect(await server.run(id)).toMatchObject({ status: "COMPLETED", output: { result: "完成" } });
    await hasLog(server, id, ["HEADING", "started", "a\nb", "", "last"]);
    expect(executor.calls("log").at(-1)).toMatchObject({ logId: run.logId, logDateTim: run.logDateTime });
  });

  it("keeps a line that was half written whole", async () => {
    const { executor, start } = await setUp();
    executor.answers.run = (run, response) => {
      executor.usual.run(run, response);
      executor.write(run, "first half");
      return { code: 200 };
    };
    executor.answers.log = (body, response) => {
      const page = executor.usual.log(body, response) as any;
      if (executor.calls("log").length === 1) executor.write(body, ", second half\n");
      return { code: 200, data: page.content };
    };
    await hasLog(server, await start(), ["HEADING", "started", "first half, second half"]);
  });

  it("is retried under the same job id and a new log id, and the first result of each counts", async () => {
    const { executor, start } = await setUp({ retryCount: 1 });
    const id = await start({ params: { day: 7 } });
    const first = await executor.run();
    await executor.finish(first, 500, "InvocationTargetException\n\tat x\nCaused by: Boom: 库存不足\n\tat y");
    const second = await executor.run(2);
    expect(second).toMatchObject({ jobId: first.jobId, executorParams: '{"day":7}' });
    expect(second.logId).not.toBe(first.logId);

    executor.running.clear();
    const batch = `[{"logId":${first.logId},"handleCode":200},{"logId":9223372036854775807,"handleCode":200},
      {"logId":${second.logId},"handleCode":502},{"logId":${second.logId},"handleCode":200}]`;
    expect(await executor.post("callback", batch)).toMatchObject({ code: 200 });
    expect((await server.ended(id)).tasks).toMatchObject([
      { status: "FAILED", reasonForIncompletion: "Boom: 库存不足" },
      { status: "FAILED", reasonForIncompletion: "It timed out on the executor" },
    ]);
  });

  it.each([
    ["Java", { code: 500, msg: "no such handler" }],
    ["Go", [{ logId: 1, handleCode: 500, handleMsg: "no such handler" }]],
  ])("fails with the reason for which a %s executor refuses it", async (_language, refusal) => {
    const { executor, start } = await setUp();
    executor.answers.run = () => refusal;
    expect((await server.ended(await start())).tasks).toMatchObject([
      { status: "FAILED", reasonForIncompletion: "The executor refused it: no such handler" },
    ]);
  });

  it("may end before its dispatch is answered", async () => {
    const { executor, start } = await setUp();
    executor.answers.run = (run) => executor.finish(run);
    for (const id of [await start(), await start()]) expect((await server.ended(id)).status).toBe("COMPLETED");
  });

  it("keeps its result when the log cannot be read, and says so", async () => {
    const { executor, start } = await setUp();
    executor.answers.log = () => ({ code: 500, msg: "disk error" });
    const id = await start();
    await executor.finish(await executor.run());
    expect((await server.run(id)).status).toBe("COMPLETED");
    const remark = "The rest of the log could not be read from the executor: It refuses /log: disk error";
    await hasLog(server, id, ["HEADING", remark]);
  });

  it("may be a workflow's own task, saved after the executor came", async () => {
    const { job, executor } = await setUp();
    const tasks = [
      { name: "export", taskReferenceName: "export", inputParameters: { params: "${workflow.input.day}" } },
    ];
    await server.ok("POST /metadata/workflow", { name: "nightly", group: job, tasks });
    await server.ok("POST /workflow/nightly", { day: "Monday" });
    expect(await executor.run()).toMatchObject({ executorHandler: "export", executorParams: "Monday" });
  });
});

describe("GLUE", () => {
  const glue = { glueType: "GLUE_PYTHON", glueSource: "print('${a}')" };

  it("is the job's own text, whatever a run's input says, and has a new time after an edit", async () => {
    const { job, executor, start } = await setUp({ handler: "xxl-job:glue", input: glue });
    await start({ params: "p", glueType: "GLUE_SHELL", glueSource: "echo mine" });
    const first = await executor.run();
    expect(first).toMatchObject({ ...glue, executorParams: "p" });
    await executor.finish(first);

    await server.ok(`PUT /jobs/${job}`, { group: job, handler: "xxl-job:glue", input: { ...glue, glueSource: "1" } });
    await start();
    expect((await executor.run(2)).glueUpdatetime).not.toBe(first.glueUpdatetime);
  });

  it("fails for good where the job has none", async () => {
    const { executor, start } = await setUp({ handler: "xxl-job:glue", retryCount: 3 });
    const { tasks } = await server.ended(await start(glue));
    expect(tasks).toMatchObject([{ reasonForIncompletion: expect.stringContaining("a job whose own input has") }]);
    expect(executor.calls("run")).toEqual([]);
  });
});

describe("a stop", () => {
  const isHeld = (id: string) =>
    eventually(async () => expect((await server.run(id)).tasks[0].status).toBe("IN_PROGRESS"));

  it("kills one run, and neither the job's other runs nor a late result undo it", async () => {
    const { job, executor, start } = await setUp();
    const ids = [await start({ params: "1" }), await start({ params: "2" }), await start({ params: "3" })];
    await Promise.all([executor.run(), ...ids.map(isHeld)]);
    await server.ok(`DELETE /workflow/${ids[1]}`);
    expect(await workersOf(job)).toMatchObject([{ running: 2 }]);
    await server.ok(`DELETE /workflow/${ids[0]}`);

    const [first, next] = [await executor.run(), await executor.run(2)];
    expect(next.executorParams).toBe("3");
    await executor.finish(first);
    await executor.finish(next);
    const runs = await Promise.all(ids.map((id) => server.ended(id)));
    expect(runs.map(({ status }) => status)).toEqual(["TERMINATED", "TERMINATED", "COMPLETED"]);
    expect(executor.calls("kill")).toEqual([{ jobId: first.jobId }]);
  });

  it("is sent again until the executor has heard it", async () => {
    const { executor, start } = await setUp();
    const id = await start();
    await executor.run();
    executor.answers.kill = (body, response) => {
      executor.answers = {};
      return hangUp(body, response);
    };
    await server.ok(`DELETE /workflow/${id}`);
    await eventually(() => expect(executor.running.size).toBe(0));
    expect(executor.calls("kill")).toHaveLength(2);
  });
});

describe("routing", () => {
  it("fails over at no cost from an executor that does not answer its probe, and comes back to it", async () => {
    const { job, executors, start } = await setUp({ routing: "FAILOVER", onWorkerLost: "FAIL" }, 2);
    const [first, second] = executors;
    first.answers.beat = hangUp;
    const id = await start();
    await second.finish(await second.run());
    expect(await server.run(id)).toMatchObject({ status: "COMPLETED", tasks: [{ workerId: second.url }] });
    expect(await refusalsOf(job)).toMatchObject([{ cause: "UNREACHABLE", address: first.url }]);

    first.answers = {};
    await eventually(async () => expect(await refusalsOf(job)).toEqual([]));
    await eventually(async () => expect((await workersOf(job))[0].queues).toEqual(["report"]));
    await start();
    await first.run();
  });

  it("passes over an executor that says it is busy, and queues when all are", async () => {
    const { executors, start } = await setUp({ routing: "BUSY_OVER" }, 2);
    const [first, second] = executors;
    first.answers.idleBeat = () => ({ code: 500 });
    await start();
    await second.run();
    expect(first.calls("run")).toEqual([]);
    await start();
    await first.run();
  });

  it("gives each executor its part of a broadcast, and what follows runs once, after all", async () => {
    const { job, executors } = await setUp({ mode: "BROADCAST" }, 3);
    await server.ok("PUT /jobs/child", { group: job, handler: "child", routing: "FIRST" });
    const tasks = [
      { name: job, taskReferenceName: "parent", type: "JOB" },
      { name: "child", taskReferenceName: "child", type: "JOB", dependsOn: ["parent"] },
    ];
    const id = await server.start(tasks, { dag: true, group: job });
    const runs = await Promise.all(executors.map((one) => one.run()));
    expect(runs).toMatchObject([0, 1, 2].map((broadcastIndex) => ({ broadcastIndex, broadcastTotal: 3 })));
    await Promise.all(executors.map((one, index) => one.finish(runs[index])));
    await executors[0].finish(await executors[0].run(2));
    expect((await server.ended(id)).status).toBe("COMPLETED");
    expect(executors.map((one) => one.calls("run").length)).toEqual([2, 1, 1]);
  });

  it("broadcasts a job that has only just been saved", async () => {
    const { job, executor } = await setUp();
    for (let count = 1; count <= 10; count++) {
      await server.ok(`PUT /jobs/new-${count}`, { group: job, handler: `new-${count}`, mode: "BROADCAST" });
      const id = await runJob(server, `new-${count}`);
      expect((await server.run(id)).status).toBe("RUNNING");
      await executor.finish(await executor.run(count));
    }
  });

  it("gives the shards of an executor that has just died to a live one", async () => {
    const { executors, start } = await setUp({ mode: "SHARD", shards: 4 }, 2);
    const [dead, live] = executors;
    dead.answers.beat = hangUp;
    live.answers.run = (run) => {
      void live.finish(run, 200, `${run.broadcastIndex}/${run.broadcastTotal}`);
      return { code: 200 };
    };
    const { output } = await server.ended(await start());
    expect(output.results).toEqual(["0/4", "1/4", "2/4", "3/4"].map((result) => ({ result })));
  });

  it("fails a broadcast that cannot reach an executor, and leaves that one out of the next", async () => {
    const { job, executors, start } = await setUp({ mode: "BROADCAST" }, 2);
    const [dead, live] = executors;
    await eventually(() => expect(dead.calls("beat")).not.toEqual([]));
    dead.answers.beat = hangUp;
    const id = await start();
    await live.finish(await live.run());
    expect((await server.ended(id)).status).toBe("FAILED");

    await dead.register();
    await eventually(async () => expect(await workersOf(job)).toMatchObject([{ queues: [] }, {}]));
    await start();
    expect(await live.run(2)).toMatchObject({ broadcastIndex: 0, broadcastTotal: 1 });
  });
});

describe("a dispatch whose reply is lost", () => {
  it("is not sent again if it has arrived", async () => {
    const { executor, start } = await setUp({ retryCount: 3 });
    executor.answers.run = (run, response) => executor.usual.run(run, response) && hangUp(run, response);
    const id = await start();
    await hasLog(server, id, ["HEADING", "started"]);
    await executor.finish(await executor.run());
    expect(await server.run(id)).toMatchObject({ status: "COMPLETED", tasks: [{}] });
    expect(executor.calls("run")).toHaveLength(1);
  });

  it("ends as lost, with the reason, if there is no sign of it; onWorkerLost says what follows", async () => {
    const [once, again] = [await setUp({ onWorkerLost: "FAIL", retryCount: 3 }), await setUp()];
    for (const { executor } of [once, again])
      executor.answers.run = (run, response) => {
        executor.answers = {};
        return hangUp(run, response);
      };
    const ids = [await once.start(), await again.start()];
    await again.executor.finish(await again.executor.run(2));

    const lost = { reasonForIncompletion: expect.stringMatching(/reply to the dispatch was lost.*no sign of it/) };
    expect(await server.ended(ids[0])).toMatchObject({ status: "FAILED", tasks: [lost] });
    expect(await server.ended(ids[1])).toMatchObject({ status: "COMPLETED", tasks: [lost, {}] });
    expect(once.executor.calls("run")).toHaveLength(1);
  });
});

describe("an executor that goes", () => {
  it("by saying so gets no more, hands back what waits for it, and may still report", async () => {
    const { job, executors, start } = await setUp({ routing: "FIRST", onWorkerLost: "FAIL" }, 2);
    const [leaver, other] = executors;
    const ids = [await start(), await start()];
    const run = await leaver.run();
    await leaver.register("registryRemove");
    await other.finish(await other.run());
    await leaver.finish(run);
    for (const id of ids) expect(await server.ended(id)).toMatchObject({ status: "COMPLETED", tasks: [{}] });
    await eventually(async () => expect(await workersOf(job)).toMatchObject([{ workerId: other.url }]));
  });

  it("by a restart at the same address leaves no run pending for ever", async () => {
    const { executor, start } = await setUp({ onWorkerLost: "FAIL" });
    const id = await start();
    await hasLog(server, id, ["HEADING", "started"]);
    executor.running.clear();
    hurryTime();
    expect((await server.ended(id)).reasonForIncompletion).toContain("may have been restarted");
    expect(await logOf(server, id)).toEqual(["HEADING", "started"]);
  });
});
