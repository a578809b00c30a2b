import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { terminal } from "../cli/terminal.ts";
import { startStub } from "../support/stub.ts";
import { SAMPLES, importSample, sampleFiles, scratch } from "./importing.ts";
import { moveIn, runOf, serverWithWorker } from "./moving.ts";

const page = readFileSync("docs/moving-in.md", "utf8");
const recipeOf = (kind) => new RegExp(`^downbeat import (${kind} .*) > jobs.yaml$`, "m").exec(page)![1];

test.each(Object.keys(SAMPLES))("the recipe for %s gives definitions that apply saves, all paused", async (kind) => {
  const downbeat = terminal((await serverWithWorker()).url, sampleFiles(kind));
  const { values } = await importSample(kind);
  expect(await moveIn(downbeat, recipeOf(kind))).toContain(`${values.length} created`);
  const timed = values.filter((one) => one.schedule ?? one.startWorkflowRequest);
  const results = await downbeat.json("schedule list");
  expect(results.map(({ name, paused }) => `${name} ${paused}`).sort()).toEqual(
    timed.map(({ name }) => `${name} true`).sort(),
  );
});

test("a crontab's line is imported, applied and run", async () => {
  const app = scratch({ "cleanup.py": 'import sys\nprint("removed 3")\nprint("done", file=sys.stderr)\n' });
  const tab = `*/10 * * * * cd ${app} && python3 cleanup.py >> log 2>&1\n`;
  const downbeat = terminal((await serverWithWorker()).url, { tab });
  await moveIn(downbeat, "crontab tab --zone Asia/Shanghai");
  await downbeat.ok("job run cleanup --follow");
  expect(readFileSync(join(app, "log"), "utf8").split("\n").sort()).toEqual(["", "done", "removed 3"]);

  await downbeat.ok("job resume cleanup");
  const job = await downbeat.json("job get cleanup");
  expect([job.paused, job.nextRunTime % 600_000]).toEqual([false, 0]);
});

test("a crontab's command gets the home, variables and standard input that cron gave it", async () => {
  const downbeat = terminal("none");
  const server = await serverWithWorker({ HOME: downbeat.cwd });
  const tab = 'A="${workflow.input} ${HOME} 中"\n@daily cat > first\n@daily (echo "${A}"; cat) > out%one ${A}%two\n';
  const client = terminal(server.url, { tab });
  await moveIn(client, "crontab tab --zone UTC");
  for (const name of ["cat", "echo"]) await client.ok(`job run ${name} --follow`);
  expect(readFileSync(join(downbeat.cwd, "first"), "utf8")).toBe("");
  expect(readFileSync(join(downbeat.cwd, "out"), "utf8")).toBe("${workflow.input} ${HOME} 中\none ${A}\ntwo\n");
});

test("an ElasticJob's HTTP call arrives as it did", async () => {
  const stub = await startStub(() => ({}));
  const props = { "http.uri": `${stub.url}/ping`, "http.method": "POST", "http.data": "a=${b}&c=1" };
  const config = JSON.stringify({ jobName: "ping", shardingTotalCount: 1, jobParameter: "北京", props });
  const downbeat = terminal((await serverWithWorker()).url, { config });
  await moveIn(downbeat, "elasticjob config");
  await downbeat.ok("job run ping --follow");
  expect(stub.received).toMatchObject([{ method: "POST", url: "/ping", body: "a=${b}&c=1" }]);
  expect(JSON.parse(stub.received[0].headers.shardingcontext as string)).toMatchObject({
    jobParameter: "北京",
    shardingItem: 0,
  });
});

test.each([
  [500, ["alipayBill", "alipayBill", "alipayBill", "notify", "wechatBill"]],
  [12, ["alipayBill", "notify", "wechatBill", "wechatBill"]],
  [1, ["alipayBill", "notify", "wechatBill"]],
])("a Snail Job workflow with a total of %i takes one branch, and passes over a failure", async (total, expected) => {
  const files = Object.entries(sampleFiles("snail-job")).map(([name, text]) => [
    name,
    text.replaceAll(/"(?:ruoyi_group|notices)"/g, '"default"'),
  ]);
  const downbeat = terminal((await serverWithWorker()).url, Object.fromEntries(files));
  const definitions = await downbeat.json(`import ${recipeOf("snail-job")}`);
  // Commands stand in for the executors. One of them always fails.
  const served = definitions.map(({ handler, ...one }) => {
    if (one.dag) return { ...one, variables: { total } };
    if (one.kind !== "Job" || one.mode) return { ...one, handler };
    return { ...one, command: `echo ${handler} >> ${downbeat.cwd}/out; test ${handler} != alipayBill` };
  });
  await downbeat.ok("apply -", { stdin: JSON.stringify(served) });
  const calls = (await runOf(downbeat, "账单", "out")).trim().split("\n");
  expect([calls.at(-1), calls.sort()]).toEqual(["notify", expected]);
});
