import { expect, test } from "vitest";
import { useServer } from "../support/server.ts";
import { noop, task } from "../support/tasks.ts";
import { terminal } from "./terminal.ts";

const server = useServer();

test("--depends-on sets, shows and clears the dependencies of a schedule and of a job", async () => {
  const cli = terminal(server.url);
  const options = "--depends-on 'load, tidy,on=End,timeout=2h' --depends-on 清理,offset=1h";
  expect(await cli.ok(`schedule save layer --workflow w --every 1d --paused ${options}`)).toMatch(
    /Depends on: +load, tidy,on=end,timeout=7200s, 清理,offset=1h\n/,
  );
  expect((await server.client.schedules.get("layer")).dependsOn).toEqual([
    { schedule: "load", on: "SUCCESS" },
    { schedule: "tidy", on: "END", timeoutSeconds: 7200 },
    { schedule: "清理", on: "SUCCESS", offset: "1h" },
  ]);
  const job = "job save load --handler load --every 1d --paused --depends-on layer";
  expect(await cli.fails(job)).toContain("load → layer → load");
  expect(await cli.fails(`${job},when=end`)).toContain("there may be on=, timeout= and offset=");
  expect(await cli.ok("schedule save layer --depends-on none")).not.toContain("Depends on");
  expect(await cli.ok(job)).toMatch(/Depends on: +layer\n/);
});

test("--follow-dependencies backfills what is downstream, and --follow fails if that does", async () => {
  const daily = (name, dependsOn) => ({ name, cronExpression: "0 2 * * *", paused: true, dependsOn });
  await server.client.apply({
    workflows: [
      { name: "up", tasks: [noop("nothing")] },
      { name: "down", tasks: [task("TERMINATE", "stop", { terminationStatus: "FAILED" })] },
    ],
    schedules: [daily("up", []), daily("down", [{ schedule: "up" }])].map((one) => ({
      ...one,
      startWorkflowRequest: { name: one.name },
    })),
  });
  const cli = terminal(server.url);
  const line = "schedule backfill up --from 2024-02-28 --to 2024-02-29 --follow-dependencies";
  expect((await cli.run(`${line} --dry-run`)).stderr).toContain("Downstream, down: 2 slots would run");
  const { code, stdout, stderr } = await cli.run(`${line} --follow`);
  expect(stdout).toMatch(/COMPLETED: 2 of 2 succeeded.*\nDownstream, down: .* 0 of 2 succeeded, 2 failed/);
  expect([code, stderr]).toEqual([1, expect.stringContaining("error: Downstream, down: 2 slots failed")]);
});
