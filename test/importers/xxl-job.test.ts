import { describe, expect, test, vi } from "vitest";
import { terminal } from "../cli/terminal.ts";
import { StandIn } from "../gateways/xxl-job-executor.ts";
import { useDatabases } from "../support/databases.ts";
import { mariadbd } from "../support/mariadb.ts";
import { lacks } from "../support/missing.ts";
import { freePort } from "../support/ports.ts";
import { useServers } from "../support/server.ts";
import { ZONE, importPaths } from "./importing.ts";
import { moveIn, serverWithWorker } from "./moving.ts";

const USUAL = {
  id: 0,
  job_group: 1,
  job_desc: "",
  add_time: "2026-01-01 00:00:00",
  author: "梅",
  alarm_email: "",
  schedule_type: "NONE",
  schedule_conf: "",
  misfire_strategy: "DO_NOTHING",
  executor_route_strategy: "FIRST",
  executor_handler: "handler",
  executor_param: "",
  executor_block_strategy: "SERIAL_EXECUTION",
  executor_timeout: 0,
  executor_fail_retry_count: 0,
  glue_type: "BEAN",
  glue_source: "",
  child_jobid: "",
  trigger_status: 1,
  trigger_next_time: 0,
};
const nightly = { schedule_type: "CRON", schedule_conf: "0 0 2 * * ? *" };

const JOBS = [
  {
    id: 1,
    job_desc: "关闭订单",
    ...nightly,
    executor_param: "30 分钟 ${x}",
    executor_route_strategy: "BUSYOVER",
    executor_block_strategy: "DISCARD_LATER",
    executor_timeout: 60,
    executor_fail_retry_count: 2,
    alarm_email: "ops@example.com",
  },
  {
    id: 2,
    job_desc: "sync",
    schedule_type: "FIX_RATE",
    schedule_conf: "30",
    executor_route_strategy: "SHARDING_BROADCAST",
    trigger_status: 0,
  },
  {
    id: 3,
    job_desc: "sync",
    job_group: 2,
    ...nightly,
    executor_block_strategy: "COVER_EARLY",
    misfire_strategy: "FIRE_ONCE_NOW",
  },
  { id: 4, job_desc: "groovy", glue_type: "GLUE_GROOVY", glue_source: "class A {}", executor_param: "p" },
  { id: 5, job_desc: "own-name", glue_type: "GLUE_SHELL", glue_source: 'cd "$(dirname $0)"' },
  { id: 6, job_desc: "load", ...nightly, child_jobid: "7, 8,99" },
  { id: 7, job_desc: "left", child_jobid: "9" },
  { id: 8, job_desc: "right", job_group: 2, child_jobid: "9" },
  { id: 9, job_desc: "publish", child_jobid: "6" },
];

describe.skipIf(lacks(mariadbd, "MariaDB: install it, or put mariadbd on the PATH"))("XXL-JOB's tables", () => {
  const databases = useDatabases("MariaDB");
  const start = useServers();

  async function adminWith(jobs, firstApp = "orders") {
    const [url, server] = [await databases(), await databases.server()];
    const typeOf = (name, value) =>
      name === "add_time" ? "datetime" : typeof value === "number" ? "bigint" : "mediumtext";
    const columns = Object.entries(USUAL).map(([name, value]) => `${name} ${typeOf(name, value)}`);
    const rows = jobs.map(
      (job) =>
        `(${Object.values({ ...USUAL, ...job })
          .map((value) => JSON.stringify(value))
          .join()})`,
    );
    for (const sql of [
      "CREATE TABLE xxl_job_group (id int, app_name varchar(64), title varchar(64), address_type tinyint, address_list text)",
      `INSERT INTO xxl_job_group VALUES (1, '${firstApp}', 'a', 0, NULL), (2, 'billing', 'b', 1, 'http://127.0.0.1:9999')`,
      `CREATE TABLE xxl_job_info (${columns.join()}) CHARSET utf8mb4`,
      `INSERT INTO xxl_job_info VALUES ${rows.join()}`,
    ]) {
      await server.query(url, sql);
    }
    return url;
  }

  test("become jobs in their executors' groups", async () => {
    const { named, warnings, errors, notes } = await importPaths("xxl-job", [await adminWith(JOBS)]);
    expect(named("关闭订单")).toMatchObject({
      group: "orders",
      handler: "handler",
      input: { params: "30 分钟 ${x}" },
      routing: "BUSY_OVER",
      timeoutSeconds: 60,
      retryCount: 2,
      schedule: { syntax: "QUARTZ", zoneId: ZONE, overlapPolicy: "SKIP", startingDeadlineSeconds: 5, paused: true },
    });
    expect(named("orders-sync")).toMatchObject({
      mode: "BROADCAST",
      schedule: { every: "30s", overlapPolicy: "QUEUE_ALL" },
    });
    expect(named("billing-sync").schedule.overlapPolicy).toBe("REPLACE");
    expect(named("billing-sync").schedule).not.toHaveProperty("startingDeadlineSeconds");
    expect(named("groovy")).toMatchObject({
      handler: "xxl-job:glue",
      input: { params: "p", glueType: "GLUE_GROOVY", glueSource: "class A {}" },
    });
    expect(named("own-name").handler).toBe("xxl-job:glue");
    expect(errors).toEqual([]);
    for (const said of [
      /group id 2: The addresses of billing/,
      /id 1: alarm_email is not/,
      /id 2: This was switched off/,
    ]) {
      expect(warnings).toContainEqual(expect.stringMatching(said));
    }
    expect(notes).toMatch(/groups must exist.*: orders, billing/);
  });

  test("turn child jobs into a DAG, which takes over the schedule", async () => {
    const { named, names, warnings } = await importPaths("xxl-job", [await adminWith(JOBS)]);
    expect(names.filter((name) => name.endsWith("-chain"))).toEqual(["load-chain", "load-chain"]);
    expect(named("load-chain", "workflows").tasks.map(({ name, dependsOn }) => [name, dependsOn])).toEqual([
      ["load", undefined],
      ["left", ["load"]],
      ["right", ["load"]],
      ["publish", ["left", "right"]],
    ]);
    expect(named("load-chain", "schedules")).toMatchObject({ cronExpression: nightly.schedule_conf, paused: true });
    expect(named("load")).not.toHaveProperty("schedule");
    expect(named("right").sharedWith).toEqual(["orders"]);
    expect(warnings.join("\n")).toMatch(
      /id 6: The child job 99 does not exist.*id 9: The child job 6 closes a circle.*id 9: This now runs once/s,
    );
  });

  test("have a bad row named by its id", async () => {
    const jobs = [
      { id: 1, ...nightly, schedule_conf: "0 2 * * *" },
      { id: 2, job_group: 7 },
      { id: 3, job_desc: "good" },
    ];
    const { names, errors } = await importPaths("xxl-job", [await adminWith(jobs)]);
    expect(names).toEqual(["good"]);
    expect(errors).toEqual([
      expect.stringMatching(/info id 1: .*Did you mean/),
      expect.stringMatching(/info id 2: job_group/),
    ]);
  });

  test("need only the right to read, and no message repeats the password", async () => {
    const url = await adminWith(JOBS);
    const server = await databases.server();
    await server.query(url, "CREATE USER reader@localhost IDENTIFIED BY 'p@ss word'");
    await server.query(url, "GRANT SELECT ON * TO reader@localhost");
    const as = (user) => importPaths("xxl-job", [url.replace("root", user)]);
    expect((await as("reader:p%40ss%20word")).errors).toEqual([]);
    vi.stubEnv("MYSQL_PWD", "p@ss word");
    expect((await as("reader").finally(() => vi.unstubAllEnvs())).errors).toEqual([]);

    const urls = [
      url.replace("root", "reader:hunter2"),
      `mysql://a:hunter2@127.0.0.1:${await freePort()}/x`,
      "jdbc:mysql://a:hunter2@127.0.0.1/x",
      await databases(),
    ];
    const errors = (await importPaths("xxl-job", urls)).errors.join("\n");
    for (const said of ["Access denied", "ECONNREFUSED", "mysql://USER", "xxl_job_group' doesn't exist"])
      expect(errors).toContain(said);
    expect(errors).not.toContain("hunter2");
  });

  test("are accepted by apply", async () => {
    const downbeat = terminal((await serverWithWorker()).url);
    expect(await moveIn(downbeat, `xxl-job ${await adminWith(JOBS)} --zone ${ZONE}`)).toContain("11 created");
  });

  test("run on an executor, a script and then its child job, each with its parameter", async () => {
    const server = await start({ xxlJob: true });
    const downbeat = terminal(server.url);
    const glueSource = '#!/bin/bash\r\necho "${1} $0"\n';
    const jobs = [
      { id: 1, job_desc: "first", glue_type: "GLUE_SHELL", glue_source: glueSource, child_jobid: "2" },
      { id: 2, job_desc: "second", executor_param: "it's ${a} 二" },
    ];
    await moveIn(downbeat, `xxl-job ${await adminWith(jobs, "default")}`);
    const executor = await StandIn.attach(server, "default");
    const id = await server.ok("POST /workflow/first-chain", {});

    const first = await executor.run();
    expect(first).toMatchObject({ glueType: "GLUE_SHELL", glueSource, executorParams: "" });
    await executor.finish(first);
    const second = await executor.run(2);
    expect(second).toMatchObject({ glueType: "BEAN", executorHandler: "handler", executorParams: "it's ${a} 二" });
    await executor.finish(second);
    expect((await server.ended(id)).status).toBe("COMPLETED");
  });
});
