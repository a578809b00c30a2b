import { expect, test } from "vitest";
import { parse } from "yaml";
import { terminal } from "../cli/terminal.ts";

/** No server has this address: the command must not need one. */
const offline = (files?) => terminal("none", files);

test("warnings go to standard error, and the exit code stays 0", async () => {
  const stdin = "@reboot /bin/warm\n0 1 * * * /bin/good\n";
  const { code, stdout, stderr } = await offline().run("import crontab - --zone UTC --group ops --prefix web", {
    stdin,
  });
  expect(code).toBe(0);
  expect(parse(stdout)).toMatchObject({ kind: "Job", name: "web-good", group: "ops", schedule: { paused: true } });
  expect(stderr).toMatch(/^warning: standard input:1: @reboot.*groups must exist.*: ops\n.*Imported 1 definition\n$/s);
});

test("a bad line or file is an error, and the rest is still printed", async () => {
  const downbeat = offline({ tab: "0 25 * * * /bin/bad\n0 1 * * * /bin/good\n", gbk: Buffer.from([0x23, 0xd6, 0xd0]) });
  const { code, stdout, stderr } = await downbeat.run("import crontab tab gbk none --zone UTC --json");
  expect([code, JSON.parse(stdout)]).toMatchObject([1, [{ kind: "Job", name: "good" }]]);
  expect(stderr).toMatch(/^error: gbk: is not UTF-8.*\nerror: none: no such file.*\nerror: tab:1: /);
});

test("without a zone that is needed, nothing is printed", async () => {
  const downbeat = offline({ a: "CRON_TZ=UTC\n0 1 * * * /bin/a", b: "0 1 * * * /bin/b" });
  expect(await downbeat.run("import crontab a b")).toEqual({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/^error: b:1: .*--zone/),
  });
  expect(await downbeat.fails("import crontab b --zone CST")).toContain("did you mean Asia/Shanghai?");
});

test("a wrong kind lists the right ones, and an empty file is an error", async () => {
  const downbeat = offline({ empty: "# nothing\n" });
  expect(await downbeat.fails("import cron empty")).toContain("crontab, systemd, kubernetes");
  expect(await downbeat.fails("import crontab empty")).toContain("nothing to import");
});
