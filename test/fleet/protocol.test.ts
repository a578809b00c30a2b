/** The worker's half of the protocol, against a stand-in that can withhold what a real server would send. */
import { execFile } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { workerMessageSchema } from "../../src/model/worker-protocol.ts";
import { ExactNumber, NotRetryableError, TaskError, Worker, parseJson, stringifyJson } from "../../src/sdk/index.ts";
import { eventually } from "../support/api.ts";
import { freePort } from "../support/ports.ts";
import { startStub } from "../support/stub.ts";

async function standIn({ port = 0, leaseMs = 60_000, isOnlyNode = false } = {}) {
  const sockets = new WebSocketServer({ host: "127.0.0.1", port });
  await once(sockets, "listening");
  const server = {
    port: (sockets.address() as any).port as number,
    url: `http://127.0.0.1:${(sockets.address() as any).port}`,
    heard: [] as any[],
    acknowledges: true,
    of: (type) => server.heard.filter((message) => message.type === type),
    all: (list) => server.of("report").flatMap((report) => report[list]),
    say: (message) => sockets.clients.forEach((socket) => socket.send(stringifyJson(message))),
    give: (...tasks) =>
      server.say({
        type: "tasks",
        tasks: tasks.map((task) => ({ fence: 1, handler: "h", input: {}, attempt: 1, logged: 0, ...task })),
      }),
    cut: () => sockets.clients.forEach((socket) => socket.terminate()),
    close() {
      sockets.close();
      server.cut();
    },
  };
  sockets.on("connection", (socket) =>
    socket.on("message", (data: Buffer) => {
      const message = workerMessageSchema.parse(parseJson(data.toString()));
      server.heard.push(message);
      if (message.type === "hello") server.say({ type: "welcome", group: "default", leaseMs, isOnlyNode });
      if (message.type === "ping") server.say({ type: "pong", sent: message.sent });
      if (message.type === "report" && server.acknowledges) server.say({ type: "ack", batch: message.batch });
      if (message.type === "bye") socket.close();
    }),
  );
  onTestFinished(() => server.close());
  return server;
}

function newWorker(url, handler: any = () => {}) {
  const warnings: string[] = [];
  const worker = new Worker({ url, logger: { info() {}, warn: (message) => warnings.push(message) } });
  onTestFinished(async () => {
    await worker.stop({ graceMs: 0, deliverMs: 0 });
  });
  return Object.assign(worker.handle("h", handler), { warnings });
}

const aborted = ({ signal }) => once(signal, "abort").then(() => signal.throwIfAborted());

test("what handlers return or throw in one tick goes in one report", async () => {
  const server = await standIn();
  const loop: any = {};
  loop.self = loop;
  const terminal = "FAILED_WITH_TERMINAL_ERROR";
  const cases: [() => unknown, object][] = [
    [() => ({ n: new ExactNumber("9007199254740993") }), { output: { n: new ExactNumber("9007199254740993") } }],
    [() => {}, { output: {} }],
    [() => null, { output: { result: null } }],
    [() => [1], { output: { result: [1] } }],
    [() => new Date(0), { output: { result: "1970-01-01T00:00:00.000Z" } }],
    [() => loop, { status: terminal, reason: expect.stringContaining("circular") }],
    [() => "x".repeat(11 * 2 ** 20), { status: terminal, reason: expect.stringContaining("over the limit") }],
    [() => Promise.reject("plain"), { status: "FAILED", reason: "plain" }],
    [
      () => Promise.reject(new TaskError("no", { output: { code: 3 } })),
      { status: "FAILED", reason: "no", output: { code: 3 } },
    ],
    [() => Promise.reject(new NotRetryableError("never")), { status: terminal, reason: "never" }],
  ];
  await newWorker(server.url, ({ taskId }) => cases[taskId]![0]()).start();
  server.give(...cases.map((_, index) => ({ taskId: String(index) })));
  await eventually(() => expect(server.of("report")).toHaveLength(1));
  expect(server.all("results").sort((a, b) => a.taskId - b.taskId)).toEqual(
    cases.map(([, result], index) => ({
      taskId: String(index),
      fence: 1,
      begun: true,
      status: "COMPLETED",
      output: {},
      ...result,
    })),
  );
});

test("a report is sent again until it is acknowledged, and its task is held till then", async () => {
  const server = await standIn();
  server.acknowledges = false;
  await newWorker(server.url, ({ log, progress }) => {
    log("看", { a: 1 });
    progress(250, "far");
  }).start();
  server.give({ taskId: "t", logged: 4 });
  const [report] = await eventually(() => (expect(server.of("report")).toHaveLength(1), server.of("report")));
  expect(report).toMatchObject({
    logs: [{ offset: 4, lines: [{ log: '看 {"a":1}' }] }],
    progress: [{ percent: 100, message: "far" }],
  });

  server.acknowledges = true;
  server.cut();
  await eventually(() => expect(server.of("report")).toEqual([report, report]));
  const [first, second] = server.of("hello");
  expect(second).toMatchObject({ id: first.id, holding: [{ taskId: "t", fence: 1 }] });
  await eventually(() => {
    server.cut();
    expect(server.of("hello").at(-1).holding).toEqual([]);
  });
});

test("logs that cannot be delivered take bounded memory, and the gap is admitted", async () => {
  const server = await standIn();
  await newWorker(server.url, ({ log }) => {
    for (let line = 0; line < 5000; line++) log("x".repeat(20_000));
  }).start();
  server.give({ taskId: "t" });
  await eventually(() => expect(server.all("results")).toHaveLength(1));
  const lines = server.all("logs").flatMap((chunk) => chunk.lines);
  expect(lines.length * 16_384).toBeLessThan(9 * 2 ** 20);
  expect(lines.at(-1).log).toMatch(`${5000 - lines.length + 1} lines were dropped`);
  expect(server.of("report").at(-1).results).toHaveLength(1);
});

test("a cancelled task is aborted, and one whose time is up even if the server is silent", async () => {
  const server = await standIn();
  await newWorker(server.url, aborted).start();
  server.give({ taskId: "a" }, { taskId: "b", timeoutMs: 1 }, { taskId: "c", timeoutMs: 2 ** 40 });
  server.say({ type: "cancel", tasks: ["a", "unknown"].map((taskId) => ({ taskId, fence: 1 })) });
  await eventually(() =>
    expect(server.all("results")).toMatchObject([
      { taskId: "a", status: "RETURNED" },
      { taskId: "b", status: "FAILED", reason: "The task timed out" },
    ]),
  );
});

test("the lease outlasts an outage of the only node, and not that of one among several", async () => {
  const signals: AbortSignal[] = [];
  const [only, oneOfMany] = [await standIn({ leaseMs: 4500, isOnlyNode: true }), await standIn({ leaseMs: 6000 })];
  for (const [index, server] of [only, oneOfMany].entries()) {
    await newWorker(server.url, (task) => (signals.push(task.signal), aborted(task))).start();
    server.give({ taskId: "t" });
    await eventually(() => expect(signals).toHaveLength(index + 1));
    server.close();
  }
  await once(signals[1]!, "abort");
  expect(signals[1]!.reason.message).toMatch("lost its lease");
  expect(signals[0]!.aborted).toBe(false);

  const back = await standIn({ port: oneOfMany.port });
  await eventually(() => expect(back.all("results")).toMatchObject([{ taskId: "t", status: "RETURNED" }]));
});

test("start waits for a server that is not up, passes over dead nodes, and a later handler is announced", async () => {
  const port = await freePort();
  const worker = newWorker([`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${port}/api`]);
  const started = worker.start();
  await eventually(() => expect(worker.warnings).toEqual([expect.stringContaining("ECONNREFUSED")]));
  const server = await standIn({ port });
  await started;
  worker.handle("later", () => {});
  await eventually(() => expect(server.of("hello").map(({ handlers }) => handlers)).toEqual([["h"], ["h", "later"]]));
  expect(() => worker.handle("later", () => {})).toThrow("already");
});

test("start rejects at an address that is not a server's, and when the worker is stopped first", async () => {
  const site = await startStub((_request, response) => response.writeHead(404).end("<h1>Not here</h1>"));
  await expect(newWorker(site.url).start()).rejects.toMatchObject({ code: "UNEXPECTED_REPLY", status: 404 });

  const worker = newWorker(`http://127.0.0.1:${await freePort()}`);
  await Promise.all([expect(worker.start()).rejects.toThrow("has been stopped"), worker.stop()]);
});

test("a refusal is tried again only if it says so", async () => {
  const server = await standIn();
  const worker = newWorker(server.url);
  await worker.start();
  server.say({ type: "refusal", code: "UNAVAILABLE", message: "Later", retryable: true });
  await eventually(() => expect(server.of("hello")).toHaveLength(2));
  server.say({ type: "refusal", code: "FORBIDDEN", message: "Never", retryable: false });
  expect(await worker.ended).toMatchObject({ code: "FORBIDDEN", message: "Never" });
});

test("stop hands back what arrives after the drain, and counts what it could not deliver", async () => {
  const server = await standIn();
  const begun: string[] = [];
  const worker = newWorker(server.url, (task) => (begun.push(task.taskId), aborted(task)));
  await worker.start();
  server.give({ taskId: "early" });
  await eventually(() => expect(begun).toEqual(["early"]));
  server.acknowledges = false;
  server.give({ taskId: "late" });
  expect(await worker.stop({ graceMs: 0, deliverMs: 1000 })).toEqual({ undelivered: 2 });
  expect(server.all("results").map(({ status }) => status)).toEqual(["RETURNED", "RETURNED"]);
  expect(begun).toEqual(["early"]);
  expect(server.heard.at(-1).type).toBe("bye");
});

test("the package's entry loads neither zod nor the server", async () => {
  const hook = `export function resolve(name, context, next) { console.log(name); return next(name, context); }`;
  const script = `(await import("node:module")).register("data:text/javascript,${encodeURIComponent(hook)}"); await import("downbeat");`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script]);
  const beyond = stdout.split("\n").filter((name) => /^\w/.test(name) && !name.startsWith("node:"));
  expect(new Set(beyond)).toEqual(new Set(["downbeat", "ws"]));
});
