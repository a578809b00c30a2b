import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { terminal } from "../cli/terminal.ts";
import { freePort } from "../support/ports.ts";
import { useServers } from "../support/server.ts";
import { startStub } from "../support/stub.ts";
import { importPaths } from "./importing.ts";

const newServer = useServers();
const task = (fields = {}) => ({
  name: "send",
  taskReferenceName: "send",
  type: "SIMPLE",
  inputParameters: {},
  ...fields,
});
const workflow = (name, fields = {}) => ({
  name,
  version: 1,
  schemaVersion: 2,
  createTime: 1,
  tasks: [task()],
  ...fields,
});
const schedule = (name, fields = {}) => ({
  name,
  cronExpression: "0 0 12 ? * 2",
  zoneId: "UTC",
  cronSchedules: [],
  paused: false,
  startWorkflowRequest: { name: "report" },
  createTime: 1,
  updatedTime: 1,
  ...fields,
});

/** Answers as Conductor OSS does, with pages of at most 40. */
function conductor({ schedules = undefined as any, ...lists }) {
  const routes = { "/api/metadata/taskdefs": [], "/api/metadata/workflow": [], "/api/event": [], ...lists };
  return startStub(({ url }, response) => {
    const { pathname, searchParams } = new URL(url, "http://127.0.0.1");
    const [start, size] = [Number(searchParams.get("start")), Math.min(40, Number(searchParams.get("size")))];
    if (schedules && pathname === "/api/scheduler/schedules/search") {
      return { totalHits: schedules.length, results: schedules.slice(start, start + size) };
    }
    return routes[pathname] ?? response.writeHead(404).end();
  });
}

test("what one Downbeat server has arrives in another unchanged, but paused", async () => {
  const [from, to] = [await newServer(), await newServer()];
  const definitions = {
    taskDefs: [{ name: "send", retryCount: 1 }],
    workflows: [1, 2].map((version) => workflow("report", { version, description: "报表" })),
    eventHandlers: [
      {
        name: "next",
        event: "conductor:report:done",
        active: true,
        actions: [{ action: "start_workflow", start_workflow: { name: "report" } }],
      },
    ],
    schedules: [
      {
        name: "report",
        cronExpression: "30 2 * * *",
        zoneId: "Asia/Shanghai",
        startWorkflowRequest: { name: "report" },
      },
    ],
  };
  const [old, downbeat] = [terminal(from.url), terminal(to.url)];
  await old.ok("apply -", { stdin: JSON.stringify(definitions) });
  const { code, stdout, stderr } = await downbeat.run(`import conductor ${from.url}/api`);
  expect([code, stderr]).toEqual([0, expect.not.stringContaining("warning")]);
  await downbeat.ok("apply -", { stdin: stdout });
  const paused = (one) =>
    one.kind === "Schedule" ? { ...one, paused: true, pausedReason: "Imported from Conductor" } : one;
  expect(await downbeat.json("export")).toEqual((await old.json("export")).map(paused));
});

test("every page is read with Conductor's own token, and the result is accepted by apply", async () => {
  const stub = await conductor({
    "/api/metadata/workflow": [
      workflow("report", { tags: [{ key: "team" }], rateLimit: {}, workflowStatusListenerEnabled: true }),
    ],
    "/api/event": [
      {
        name: "paid",
        event: "sqs:paid",
        active: true,
        actions: [{ action: "start_workflow", start_workflow: { name: "report" } }],
      },
    ],
    schedules: Array.from({ length: 101 }, (_, index) =>
      schedule(`s${index}`, index === 100 ? { scheduleEndTime: 0 } : {}),
    ),
  });
  const downbeat = terminal((await newServer()).url);
  const env = { CONDUCTOR_AUTH_TOKEN: "theirs", DOWNBEAT_TOKEN: "ours" };
  const { code, stdout, stderr } = await downbeat.run(`import conductor ${stub.url}`, { env });
  expect(code).toBe(0);
  const printed = parseAllDocuments(stdout).map((document) => document.toJS());
  expect(printed[1]).not.toHaveProperty("active");
  expect(printed.slice(2)).toEqual(
    Array(101).fill(expect.objectContaining({ syntax: "SPRING", zoneId: "UTC", paused: true })),
  );
  expect(stderr.match(/^warning: .*/gm)).toEqual([
    expect.stringContaining("event handler paid: This listens outside Conductor"),
    expect.stringContaining("schedule s100: An end time of 0"),
    "warning: workflow report v1: workflowStatusListenerEnabled is kept, but does nothing here",
    "warning: workflow report v1: tags is not carried over",
  ]);
  expect(
    new Set(
      stub.received.map(
        ({ method, headers }) => `${method} ${headers["x-authorization"] as string} ${headers.authorization}`,
      ),
    ),
  ).toEqual(new Set(["GET theirs undefined"]));
  expect(await downbeat.ok("apply -", { stdin: stdout })).toContain("103 created");
});

test("what Conductor stores but Downbeat would refuse fails alone", async () => {
  const inline = (evaluatorType, expression) => ({
    tasks: [task({ type: "INLINE", inputParameters: { evaluatorType, expression } })],
  });
  const stub = await conductor({
    "/api/metadata/workflow": [
      workflow("python", inline("python", "1")),
      workflow("broken", inline("javascript", "1 +")),
      workflow("report"),
    ],
    schedules: [schedule("never", { cronExpression: "0 0 * * *" }), schedule("good")],
  });
  const { names, errors } = await importPaths("conductor", [stub.url]);
  expect(names).toEqual(["report", "good"]);
  expect(errors.map((error) => error.split(":")[0])).toEqual([
    "schedule never",
    "workflow broken v1",
    "workflow python v1",
  ]);
});

test("a server without the scheduler is a warning, and pages that never advance are an error", async () => {
  expect(await importPaths("conductor", [(await conductor({})).url])).toMatchObject({
    warnings: [expect.stringContaining("no scheduler")],
    errors: [],
  });
  const stuck = await conductor({ "/api/scheduler/schedules/search": { totalHits: 500, results: [schedule("a")] } });
  expect((await importPaths("conductor", [stuck.url])).errors).toEqual([expect.stringContaining("Only 1 of 500")]);
});

test("a wrong server is named, and a redirect is not followed", async () => {
  const elsewhere = await conductor({});
  const failure = async (answer) => importPaths("conductor", [(await startStub(answer)).url]);
  await expect(failure((_, response) => response.end("<html>"))).rejects.toThrow("not Conductor's list");
  await expect(failure((_, response) => response.writeHead(401).end())).rejects.toThrow("CONDUCTOR_AUTH_TOKEN");
  await expect(
    failure(({ url }, response) => response.writeHead(302, { Location: elsewhere.url + url }).end()),
  ).rejects.toThrow("HTTP 302");
  expect(elsewhere.received).toEqual([]);
  await expect(importPaths("conductor", [`http://127.0.0.1:${await freePort()}`])).rejects.toThrow("ECONNREFUSED");
});
