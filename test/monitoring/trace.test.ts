import { expect, test } from "vitest";
import { connectWorker } from "../support/connected.ts";
import { useServer } from "../support/server.ts";
import { startStub } from "../support/stub.ts";
import { child, http, simple } from "../support/tasks.ts";

const server = useServer();
const trace = { traceparent: "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01", tracestate: "shop=1" };
const start = (tasks, headers) =>
  server
    .call("POST /workflow", { name: "traced", workflowDef: { name: "traced", tasks } }, headers)
    .then(({ text }) => text);

test("the start's trace context reaches HTTP tasks, both kinds of worker, and sub-workflows", async () => {
  const { url, received } = await startStub(() => ({}));
  await connectWorker(server, {}, { connected: (task) => ({ trace: task.trace }) });
  const own = { headers: { traceparent: "its own" } };
  const id = await start(
    [child("inner", [http("call", url)]), http("own", url, own), simple("polled"), simple("connected")],
    trace,
  );
  expect((await server.work("polled")).trace).toEqual(trace);
  expect((await server.ended(id)).output).toEqual({ trace });
  expect(received.map(({ headers }) => headers)).toMatchObject([trace, own.headers]);
});

test.each(["nonsense", `00-${"0".repeat(32)}-00f067aa0ba902b7-01`])(
  "the context %s is ignored",
  async (traceparent) => {
    const { url, received } = await startStub(() => ({}));
    expect((await server.ended(await start([http("call", url)], { ...trace, traceparent }))).status).toBe("COMPLETED");
    expect(Object.keys(received[0].headers).filter((name) => name.startsWith("trace"))).toEqual([]);
  },
);
