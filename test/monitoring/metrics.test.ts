import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { LIMITS } from "../../src/model/limits.ts";
import { fail, listen, succeed } from "../alerts/alerting.ts";
import { member, useClosedServers } from "../support/access.ts";
import { eventually } from "../support/api.ts";
import { connectWorker } from "../support/connected.ts";
import { newFolder } from "../support/folders.ts";
import { lacks } from "../support/missing.ts";
import { useServers } from "../support/server.ts";
import { noop, simple } from "../support/tasks.ts";

const [newServer, newClosedServer] = [useServers(), useClosedServers()];
const RULES = "examples/monitoring/rules.yml";
const promtool = (args, input?) => spawnSync("promtool", args, { input, encoding: "utf8" });

const request = ({ url, token }) =>
  fetch(`${url}/metrics`, { headers: token ? { authorization: `Bearer ${token}` } : {} });
const scrape = async (server) => (await request(server)).text();

/** The sum of a metric's series that have all these labels. */
const valueOf = (text, name, ...labels) =>
  text
    .split("\n")
    .filter((line) => line.split(/[{ ]/)[0] === `downbeat_${name}` && labels.every((label) => line.includes(label)))
    .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);

async function busyServer() {
  const server = await newServer();
  const ops = await listen(server, { on: ["RUN_FAILED"] });
  await Promise.all([succeed(server, "报表"), succeed(server, "报表"), fail(server, "报表")]);
  await Promise.all([server.start([simple("idle")]), server.start([simple("idle")])]);
  await server.call("GET /tasks/poll/other?workerid=poller");
  await connectWorker(server, {}, { sweep: () => ({}) });
  await server.client.jobs.save("sweep", { handler: "sweep", schedule: { every: "1s" } });
  await ops.heard({});
  await eventually(async () => {
    const text = await scrape(server);
    expect(valueOf(text, "runs_ended_total", 'kind="JOB"') * valueOf(text, "alert_tries_total")).toBeGreaterThan(0);
  });
  return server;
}

test("counts starts, outcomes, durations, queues, lateness, commits and workers", async () => {
  const text = await scrape(await busyServer());
  const value = (name, ...labels) => valueOf(text, name, ...labels);
  expect(value("runs_started_total", 'kind="WORKFLOW"')).toBe(5);
  expect(["COMPLETED", "FAILED"].map((status) => value("runs_ended_total", 'name="报表"', status))).toEqual([2, 1]);
  expect(value("run_duration_seconds_count", "WORKFLOW")).toBe(3);
  expect(value("queue_depth", 'queue="idle"')).toBe(2);
  expect([value("workers", "CONNECTED"), value("workers", "POLLING"), value("alert_tries_total", "SENT")]).toEqual([
    1, 1, 1,
  ]);
  expect(value("schedule_lateness_seconds_count")).toBe(value("slots_total", "STARTED"));
  for (const name of ["queue_age_seconds", "slots_total", "commit_duration_seconds_sum", "memory_bytes"])
    expect(value(name), name).toBeGreaterThan(0);
  expect(text.split("\n").filter((line) => line && !/^(# \w+ )?downbeat_/.test(line))).toEqual([]);
});

test("labels stay bounded however many names users make up", async () => {
  const server = await newServer();
  const names = Array.from({ length: LIMITS.namesInMetrics + 50 }, (_, n) => `flow-${n}`);
  for (let first = 0; first < names.length; first += 50)
    await Promise.all(names.slice(first, first + 50).map((name) => server.start([simple(name)], { name })));
  const text = await scrape(server);
  for (const metric of ["runs_started_total", "queue_depth"]) {
    expect(text.match(new RegExp(`^downbeat_${metric}`, "gm"))).toHaveLength(LIMITS.namesInMetrics + 1);
    expect([valueOf(text, metric), valueOf(text, metric, "(other)")]).toEqual([names.length, 50]);
  }
});

test("a token sees its own groups, and an administrator all", async () => {
  const admin = await newClosedServer();
  await admin.ok("PUT /namespaces/prod");
  await (await member(admin.as(admin.token, "prod"), "shop")).start([noop("a")], { name: "of-prod" });
  await (await member(admin, "bank")).start([simple("of-bank")], { name: "of-bank" });
  await (await member(admin, "shop")).start([noop("a")], { name: "of-shop" });
  const seenBy = async (caller) =>
    [...new Set((await scrape(caller)).match(/of-\w+/g))].sort((a, b) => a.localeCompare(b));
  expect(await seenBy(await member(admin, "shop", "VIEWER"))).toEqual(["of-shop"]);
  expect(await seenBy(admin)).toEqual(["of-bank", "of-prod", "of-shop"]);
  expect((await request(admin.as(undefined))).status).toBe(401);
  expect((await request(await member(admin, "shop", "WORKER"))).status).toBe(403);
});

describe.skipIf(lacks(promtool(["--version"]).status === 0, "promtool, from the package prometheus"))(
  "promtool",
  () => {
    const accepted = { status: 0, stderr: "" };

    test("accepts the metrics, the rules, the scrape configuration, and the dashboard's queries", async () => {
      const text = await scrape(await busyServer());
      expect(promtool(["check", "metrics"], text)).toMatchObject(accepted);
      expect(promtool(["check", "config", "--syntax-only", "examples/monitoring/prometheus.yml"])).toMatchObject(
        accepted,
      );
      expect(promtool(["check", "rules", RULES])).toMatchObject(accepted);

      const { panels } = JSON.parse(readFileSync("examples/monitoring/dashboard.json", "utf8"));
      const queries = panels.flatMap(({ targets }) =>
        targets.map(({ expr }) => expr.replaceAll("$__rate_interval", "5m")),
      );
      const folder = newFolder();
      onTestFinished(() => folder.remove());
      const rules = queries.map((expr, n) => ({ record: `panel${n}`, expr }));
      writeFileSync(`${folder.path}/panels.yml`, JSON.stringify({ groups: [{ name: "panels", rules }] }));
      expect(promtool(["check", "rules", `${folder.path}/panels.yml`])).toMatchObject(accepted);

      const all = [...queries, ...parse(readFileSync(RULES, "utf8")).groups[0].rules.map(({ expr }) => expr)];
      const used = [...new Set(all.join().match(/downbeat_\w+/g))];
      expect(used.length).toBeGreaterThan(8);
      expect(used.filter((name) => !new RegExp(`^${name}[{ ]`, "m").test(text))).toEqual([]);
    });
  },
);
