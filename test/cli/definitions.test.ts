/** `apply`, `diff` and `export` against a real server. */
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { useServers } from "../support/server.ts";
import { terminal } from "./terminal.ts";

const newServer = useServers();

const REPORT = `kind: Workflow
name: 日报/v:1
tasks:
  - name: build_report
    taskReferenceName: build
    inputParameters: { account: 1873456789012345677, rate: 1.10, code: "007", nothing: null }
---
kind: TaskDef
name: build_report
retryCount: 0
`;
const NIGHTLY = `name: nightly
cronExpression: CRON_TZ=Asia/Tokyo 30 2 1 1 *
overlapPolicy: SKIP
excludeCalendars: [holidays]
dateInputs:
  day: { offset: -1d }
startWorkflowRequest:
  name: 日报/v:1
`;
const FILES = {
  "defs/report.yaml": REPORT,
  "defs/more/nightly.yml": NIGHTLY,
  "defs/holidays.yaml": "kind: Calendar\nname: holidays\nweekend: []\nsource: |\n  2027-01-01\n  2027-02-20 work\n",
  "defs/handler.json": JSON.stringify({
    name: "on-report",
    event: "conductor:report:done",
    actions: [{ action: "start_workflow", start_workflow: { name: "日报/v:1" } }],
  }),
};

test("what is applied can be exported, and the export sets up another server alike", async () => {
  const [server, other] = [await newServer(), await newServer()];
  const cli = terminal(server.url, FILES);
  expect(await cli.run("apply defs")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("5 created"),
    stderr: "",
  });
  expect(await cli.run("diff defs --exit-code")).toEqual({ code: 0, stdout: "", stderr: "No differences\n" });

  const exported = await cli.ok("export");
  expect(exported).toMatch(/account: 1873456789012345677\n +rate: 1.10\n +code: "007"\n +nothing: null/);
  expect(await cli.ok("export out --format json")).toBe("Wrote 5 definitions to out\n");
  expect(await cli.run("apply out")).toMatchObject({
    stdout: "5 definitions: 0 created, 0 updated, 5 unchanged\n",
    stderr: "",
  });
  await cli.ok(`apply - --url ${other.url}`, { stdin: exported });
  expect(await cli.ok(`export --url ${other.url}`)).toBe(exported);
  expect(await cli.ok("export --kind task-defs")).toBe("kind: TaskDef\nname: build_report\nretryCount: 0\n");
});

test("diff shows what apply would change, and neither touches an operator's pause", async () => {
  const server = await newServer();
  const cli = terminal(server.url, FILES);
  await cli.ok("apply defs");
  await server.client.schedules.pause("nightly", { reason: "incident" });
  cli.write("defs/more/nightly.yml", NIGHTLY.replace("overlapPolicy: SKIP", "jiterSecs: 5\ndescription: New"));
  const { code, stdout, stderr } = await cli.run("diff defs --exit-code");
  expect([code, stdout.match(/^[-+].*/gm)]).toEqual([
    2,
    ["--- Schedule nightly (server)", "+++ Schedule nightly (file)", "+description: New", "-overlapPolicy: SKIP"],
  ]);
  expect(stderr).toMatch(/^warning: defs\/more\/nightly.yml:3: There is no field 'jiterSecs'/);
  expect((await server.client.schedules.get("nightly")).overlapPolicy).toBe("SKIP");
  expect(await cli.ok("apply defs")).toMatch(/^updated Schedule nightly\n/);
  expect(await server.client.schedules.get("nightly")).toMatchObject({ description: "New", pausedReason: "incident" });
});

test("one wrong definition saves none, and is named by its file and line", async () => {
  const server = await newServer();
  const cli = terminal(server.url, FILES);
  for (const [file, from, to, error] of [
    ["defs/more/nightly.yml", "30 2", "30 25", /nightly.yml:2: cronExpression: .*25/],
    ["defs/more/nightly.yml", "-1d", "yesterday", /nightly.yml:6: dateInputs.day.offset: /],
    ["defs/report.yaml", "retryCount: 0", "retryCount: -1", /report.yaml:10: retryCount: /],
    ["defs/report.yaml", "---", "  - name: again\n    taskReferenceName: build\n---", /report.yaml:8: tasks\[1\]/],
    ["defs/holidays.yaml", "01-01", "01-32", /holidays.yaml:4: source: line 1: /],
    ["defs/handler.json", '"start_workflow",', '\n"begin",', /handler.json:1: actions\[0\].action: /],
  ] as const) {
    cli.write(file, FILES[file].replace(from, to));
    expect(await cli.fails("apply defs")).toMatch(error);
    cli.write(file, FILES[file]);
  }
  expect(await cli.ok("export")).toBe("");
});

test("apply takes Conductor's own files, and the replies of its routes", async ({ skip }) => {
  const folder = join(import.meta.dirname, "../../../shared/data/conductor-scheduler-examples");
  skip(!existsSync(folder), "../shared/data/conductor-scheduler-examples is absent");
  const server = await newServer();
  // Nothing is to be called: no schedule fires, and every URL leads to the test's own server.
  await server.client.schedules.pauseAll();
  const textOf = (name) => readFileSync(join(folder, name), "utf8").replaceAll(/\w+:\/\/[^/"]+/g, server.url);
  const files = Object.fromEntries(readdirSync(folder).map((name) => [`theirs/${name}`, textOf(name)]));
  const cli = terminal(server.url, files);
  expect(await cli.fails("apply theirs")).toMatch(
    /^error: theirs\/bounded-schedule-template.json:\d+: scheduleStartTime/,
  );

  const template = "theirs/bounded-schedule-template.json";
  cli.write(template, files[template].replaceAll(/__\w+_MS__/g, "4102444800000"));
  expect(await cli.run("apply theirs")).toMatchObject({ stdout: expect.stringContaining("17 created"), stderr: "" });
  cli.write("replies/workflows.json", (await server.call("GET /metadata/workflow")).text);
  cli.write("replies/schedules.json", (await server.call("GET /scheduler/schedules")).text);
  expect(await cli.run("diff replies")).toEqual({ code: 0, stdout: "", stderr: "No differences\n" });
});
