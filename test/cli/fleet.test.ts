/** The commands for jobs, workers, retry scenes and dead letters, as a user types them. */
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { eventually } from "../support/api.ts";
import { connectWorker, latch } from "../support/connected.ts";
import { useServer, useServers } from "../support/server.ts";
import { terminal } from "./terminal.ts";

const server = useServer();
const newServer = useServers();

describe("job", () => {
  test("save creates a job, then changes only the given fields and keeps a pause", async () => {
    const cli = terminal(server.url);
    const read = () => server.client.jobs.get("sweep");
    const created = await cli.run(
      "job save sweep --handler sweep --shards 华北,华南 --label zone=a --label disk=2 --routing round-robin " +
        `--timeout 5m --retries 2 --input '{"days":7}' --cron '0 3 1 1 *' --zone Asia/Shanghai --overlap repair`,
    );
    expect(created.stderr).toContain("warning: No worker is online for 'sweep'");
    expect(created.stdout).toMatch(/Mode: +SHARD \(2\)[^]*Next: +\d{4}-01-01 03:00:00\+08:00/);
    const first = await read();
    expect(first).toMatchObject({
      shards: ["华北", "华南"],
      labels: { zone: "a", disk: "2" },
      routing: "ROUND_ROBIN",
      timeoutSeconds: 300,
      retryCount: 2,
      input: { days: 7 },
      schedule: { overlapPolicy: "REPAIR" },
    });

    expect(await cli.ok("job pause sweep --reason audit")).toBe("Paused sweep\n");
    await cli.ok("job save sweep --every 2h --shards 3");
    const changed = await read();
    expect(changed).toMatchObject({ shards: 3, labels: first.labels, paused: true, pausedReason: "audit" });
    expect(changed.schedule).toMatchObject({ every: "2h", overlapPolicy: "REPAIR" });
    expect(changed.schedule?.cronExpression).toBeUndefined();
    expect(await cli.ok("job list")).toMatch(/^sweep +sweep +SHARD \(3\) +every 2h +PAUSED$/m);
    await cli.ok("job resume sweep");
    expect(await cli.ok("job get sweep")).toMatch(/State: +ACTIVE/);

    await cli.ok("job save sweep --no-schedule");
    expect((await read()).schedule).toBeUndefined();
    expect(await cli.fails("job delete sweep nothing")).toContain("nothing");
    await expect(read()).rejects.toMatchObject({ code: "NOT_FOUND" });
  });

  test("another kind of work replaces the old, with the fields that belonged to it", async () => {
    const cli = terminal(server.url);
    const save = (options) => cli.json(`job save shifting ${options}`);
    expect(await save("--command 'echo $A' --env A=b=c --cwd /tmp --label os=linux")).toMatchObject({
      command: "echo $A",
      env: { A: "b=c" },
    });
    const call = await save(`--http ${server.url}/health --header X-Try=1`);
    expect([call.command, call.env, call.labels]).toEqual([undefined, undefined, undefined]);
    expect((await save("--method head")).http).toEqual({ ...call.http, method: "HEAD" });
    const mapped = await save("--handler count --reduce sum");
    expect([mapped.http, mapped.mode]).toEqual([undefined, "MAP"]);
    expect((await save("--mode single")).reduce).toBeUndefined();
  });

  test.each([
    ["job save fresh --cron '0 * * * *'", "a new one needs --handler, --http or --command"],
    ["job save fresh --handler a --zone UTC", "needs --cron or --every"],
    ["job save fresh --handler a --method post", "apply only with --http"],
    ["job save fresh --handler a --label zone", "NAME=VALUE"],
    ["job save fresh --handler a --timeout 5", "like 30s"],
    ["job save fresh --handler a --mode shard", "shards: is required"],
    ["job runs fresh", "'fresh' not found"],
    ["scene save fresh --handler a --rate often", "is not a rate"],
    ["dead-letter replay", "either the letters' ids or --scene"],
    ["dead-letter replay --scene a --input {}", "take one letter"],
  ])("%s is refused", async (line, message) => {
    expect(await terminal(server.url).fails(line)).toContain(message);
  });

  test("run --follow shows each machine's lines as they come, and fails with a shard", async () => {
    const { opened, open } = latch();
    let isMended = false;
    async function purge({ shard, input, log, progress }) {
      log(`purging ${input.table} ${shard.index}`);
      progress(40, "half way");
      await opened;
      if (shard.index === 1 && !isMended) throw new Error("disk full");
      return { removed: shard.index };
    }
    for (const name of ["web-1", "web-2"]) await connectWorker(server, { name, concurrency: 1 }, { purge });
    await server.client.jobs.save("purge", { handler: "purge", mode: "SHARD", shards: 2 });
    const cli = terminal(server.url);

    const following = cli.start(`job run purge --input '{"table":"logs"}' --follow`);
    for (const text of ["on web-1 | purging logs", "on web-2 | purging logs", "40% half way"])
      await following.says(text);
    const [{ workflowId: id }] = (await server.client.jobs.runs("purge")).results;
    const logs = cli.start(`run logs ${id} --follow --task tasks_1`);
    open();
    const { code, stdout, stderr } = await following.ended;
    expect([code, stdout]).toEqual([1, ""]);
    expect(stderr).toMatch(/tasks_0 on web-\d COMPLETED/);
    expect(stderr).toMatch(/tasks_1 on web-\d FAILED.*: disk full/);
    const { stdout: followed } = await logs.ended;
    expect(followed).toMatch(/^\S+ \S+ {2}tasks_1 on web-\d \| purging logs 1\n.* \| Error: disk full\n/);
    expect(followed).not.toContain("tasks_0");
    expect(await cli.ok("job runs purge --status failed")).toMatch(new RegExp(`${id} +FAILED .*disk full`));

    isMended = true;
    expect(JSON.parse(await cli.ok(`run retry ${id} --follow`))).toEqual({ results: [{ removed: 0 }, { removed: 1 }] });
    expect((await cli.json(`run logs ${id}`)).map(({ log }) => log.split("\n")[0]).sort()).toEqual([
      "Error: disk full",
      "purging logs 0",
      "purging logs 1",
      "purging logs 1",
    ]);
  });

  test("run says so when the overlap policy starts nothing, and a delayed start takes a job", async () => {
    const cli = terminal(server.url);
    await cli.ok("job save slow --handler slow --cron '0 0 1 1 *' --overlap skip");
    const id = (await cli.ok("job run slow")).trim();
    expect(await cli.fails("job run slow")).toContain(`SKIPPED: Run ${id} was still going`);
    await server.work("slow");
    await cli.ok(`delayed set once slow --after 1ms --input '{"late":true}'`);
    expect((await server.work("slow")).inputData).toMatchObject({ late: true });
  });
});

test("workers: list, and drain and resume by name or by session", async () => {
  const own = await newServer();
  const cli = terminal(own.url);
  await connectWorker(own, { name: "solo", labels: { zone: "north" } }, { resize() {} });
  for (let twin = 0; twin < 2; twin++) await connectWorker(own, { name: "twin" }, { resize() {} });
  await own.client.tasks.poll("legacy", { workerId: "java-1", timeoutMs: 0 });
  const statuses = async () => (await own.client.workers.list()).results.map(({ status }) => status);
  await eventually(async () => expect(await statuses()).toHaveLength(4));

  expect(await cli.ok("workers")).toMatch(/java-1 +POLLING +legacy.*\nsolo +CONNECTED +0\/8 +resize +zone=north/);
  const { code, stdout, stderr } = await cli.run("workers drain solo twin java-1 ghost");
  expect([code, stdout]).toEqual([1, "Draining solo\n"]);
  expect(stderr).toMatch(/Several workers are named 'twin'.*\n.*'java-1' polls.*\n.*No worker 'ghost'/);
  expect(await statuses()).toEqual(["POLLING", "DRAINING", "CONNECTED", "CONNECTED"]);
  await cli.ok(`workers resume ${(await own.client.workers.list()).results[1].id}`);
  expect(await statuses()).not.toContain("DRAINING");
});

describe("scene and dead-letter", () => {
  test("a scene is saved, and its items are added and steered", async () => {
    const cli = terminal(server.url);
    await cli.ok(`scene save hook --handler hook --backoff '1h, 2h' --rate 100/5m --on-complete done`);
    expect(await cli.json("scene save hook --retries 4")).toMatchObject({
      backoff: ["1h", "2h"],
      retryCount: 4,
      rateLimit: { count: 100, seconds: 300 },
      onComplete: { handler: "done" },
    });
    expect(await cli.ok("scene list")).toMatch(/^hook +hook +4 +1h, 2h +100 in 5m/m);

    expect(await cli.ok(`scene item add hook order-1 --input '{"order":1}'`)).toMatch(/Key: +order-1/);
    await server.report(await server.take("hook"), "FAILED", {}, { reasonForIncompletion: "502\nfrom the shop" });
    expect(await cli.ok("scene item suspend hook order-1")).toBe("Suspended order-1\n");
    expect(await cli.ok("scene item list hook --status suspended")).toMatch(/^order-1 +SUSPENDED +1 .* 502…$/m);
    await cli.ok("scene item resume hook order-1");
    await cli.ok("scene item fire hook order-1");
    await server.work("hook", "FAILED");
    expect(await cli.fails("scene item finish hook order-1 order-2")).toContain("order-2");
    expect(await cli.ok("scene item get hook order-1")).toMatch(/Status: +COMPLETED\nAttempts: +2/);

    const changed = await cli.json(`scene save hook --backoff '{"type":"RANDOM","max":"1m"}' --rate none`);
    expect([changed.backoff, changed.rateLimit]).toEqual([{ type: "RANDOM", max: "1m" }, undefined]);
    expect(await cli.ok("scene delete hook")).toBe("Deleted hook\n");
  });

  test("dead letters are read, replayed with another input or at a pace, and discarded", async () => {
    const cli = terminal(server.url);
    const { retryScenes, deadLetters } = server.client;
    function pay({ input }) {
      if (!input.card) throw new Error("no card");
      return { paid: input.card };
    }
    const worker = await connectWorker(server, {}, { pay });
    await retryScenes.save("pay", { handler: "pay", retryCount: 0 });
    expect(await cli.fails("scene item add pay a --follow")).toContain("no card");
    await retryScenes.items.addMany(["b", "c", "d"].map((key) => ({ scene: "pay", key })));
    await eventually(async () => expect((await deadLetters.list({ scene: "pay" })).totalHits).toBe(4));
    const [a, b] = await Promise.all(["a", "b"].map(async (key) => (await retryScenes.items.get("pay", key)).id));

    expect(await cli.ok("dead-letter list --scene pay")).toMatch(new RegExp(`^${a} +pay +a +1 .* no card$`, "m"));
    expect(await cli.ok(`dead-letter get ${a}`)).toMatch(/Last error: +no card/);
    expect(JSON.parse(await cli.ok(`dead-letter replay ${a} --input '{"card":"42"}' --follow`))).toEqual({
      paid: "42",
    });
    expect(await cli.ok(`dead-letter discard ${b}`)).toBe(`Discarded ${b}\n`);

    await worker.stop();
    expect((await cli.json("dead-letter replay --scene pay --per-second 0.01")).bulkSuccessfulResults).toHaveLength(2);
    const { results } = await retryScenes.items.list("pay", { status: "RUNNING" });
    expect(Math.abs(results[0].nextAttemptTime! - results[1].nextAttemptTime!)).toBeGreaterThan(50_000);
  });
});

test("jobs and scenes are applied and exported, and a job's schedule stays a part of it", async () => {
  const own = await newServer();
  const cli = terminal(own.url, {
    "all.yaml": `
name: nightly
command: ./backup.sh
schedule: { cronExpression: 0 3 1 1 * }
---
kind: RetryScene
name: callback
handler: call
backoff: { type: EXPONENTIAL, max: 5m }
`,
  });
  expect(await cli.ok("apply all.yaml")).toMatch(/^created Job nightly\ncreated RetryScene callback\n/);
  expect((await cli.run("diff all.yaml --exit-code")).code).toBe(0);
  await cli.ok("job pause nightly");
  await cli.ok("export out");
  expect(readdirSync(join(cli.cwd, "out")).sort()).toEqual(["jobs", "retry-scenes"]);
  expect(readFileSync(join(cli.cwd, "out/jobs/nightly.yaml"), "utf8")).toMatch(/^kind: Job\n[^]*\n {2}paused: true\n/);

  const other = await newServer();
  await terminal(other.url).ok(`apply ${join(cli.cwd, "out")}`);
  expect(await other.client.jobs.get("nightly")).toMatchObject({ command: "./backup.sh", paused: true });
  expect(await cli.fails("job save out/retry-scenes/callback.yaml")).toContain("This is a RetryScene");
});

test("applying the export of a job changes nothing", async () => {
  const own = await newServer();
  await own.client.jobs.save("nightly", { handler: "backup", schedule: { cronExpression: "0 3 1 1 *" } });
  await own.client.jobs.pause("nightly");
  const cli = terminal(own.url);
  await cli.ok("export out");
  expect(await cli.run("diff out --exit-code")).toMatchObject({ code: 0 });
});
