import { expect, test } from "vitest";
import { ZONE, callsOf, importFiles, importSample, scratch } from "./importing.ts";

const units = (service, timer = "OnCalendar=daily", options = {}) =>
  importFiles(
    "systemd",
    { "a.timer": `[Timer]\n${timer}\n`, "a.service": `[Service]\nType=oneshot\n${service}\n` },
    { only: ["a.timer"], ...options },
  );
const calls = async (service) => callsOf((await units(service)).values[0], ["show"]);

test("a timer, its service and a drop-in become one job", async () => {
  const { values, warnings, errors } = await importSample("systemd");
  expect(values).toMatchObject([
    {
      name: "backup",
      description: "备份数据库",
      cwd: "/var/backups",
      env: { TITLE: "每日 备份", OPTIONS: "--quiet" },
      timeoutSeconds: 7200,
      schedule: {
        cronSchedules: [
          { cronExpression: "Mon..Fri *-*-* 02:30", zoneId: ZONE },
          { cronExpression: "Sat 06:00 Europe/Berlin", zoneId: "Europe/Berlin" },
        ],
        overlapPolicy: "SKIP",
        jitterSeconds: 330,
        paused: true,
      },
    },
  ]);
  expect(values[0].command).toContain('/opt/bin/backup --title "${TITLE}" --stamp %F --unit backup');
  expect(values[0].schedule).not.toHaveProperty("startingDeadlineSeconds");
  expect(errors).toEqual([]);
  expect(warnings.map((warning) => warning.split(" ", 2).join(" "))).toEqual([
    "backup.service:3: After=",
    "backup.service:7: User=",
    "backup.service:10: The",
    "backup.service.d/override.conf:3: Nice=",
  ]);
});

test("what only a shell would act on stays text", async () => {
  const line = String.raw`ExecStart=show / >/dev/null & \; "a b" 'it"s' * $$HOME x$HOME "\t\xe4\xb8\xad" $(id) ; show 100%%`;
  const { values, warnings } = await units(line);
  expect(callsOf(values[0], ["show"])).toEqual([
    ["/", ">/dev/null", "&", ";", "a b", 'it"s', "*", "$HOME", "x$HOME", "\t中"],
    ["100%"],
  ]);
  expect(warnings).toEqual([expect.stringContaining("a.service:3: $(id) is left out")]);
});

test("${NAME} is one word, and $NAME as many as its value has", async () => {
  const service = `Environment=A=1 "B='x y' z" C=\nExecStart=show \${A}0 \${B} \${C}\nExecStart=show $A $B $C\nExecStart=:show $A`;
  expect(await calls(service)).toEqual([["10", "'x y' z", ""], ["1", "x y", "z"], ["$A"]]);
});

test("an EnvironmentFile wins over Environment, and its * is not a wildcard", async () => {
  const folder = scratch({ env: "A='x *'\n" });
  const service = `Environment=A=1\nEnvironmentFile=${folder}/env\nEnvironmentFile=-${folder}/none\nExecStart=show $A`;
  expect(await calls(service)).toEqual([["x", "*"]]);
});

test("commands run in systemd's order, and stop where it would", async () => {
  const ordered =
    "ExecStartPost=show 3\nExecStart=show gone\nExecStart=\nExecStart=show 2\nExecStartPre=-false\nExecStartPre=show 1";
  expect(await calls(ordered)).toEqual([["1"], ["2"], ["3"]]);
  expect(await calls("ExecCondition=false\nExecStart=show 1")).toEqual([]);
  await expect(calls("ExecStartPre=false\nExecStart=show 1")).rejects.toThrow("Command failed");
  await expect(calls("ExecCondition=sh -c 'exit 255'\nExecStart=show 1")).rejects.toThrow("Command failed");
});

test("an instance fills in its template, and has its own drop-ins", async () => {
  const files = {
    "sync@srv-www.timer": "[Timer]\nOnCalendar=hourly",
    "sync@.timer": "[Timer]\nOnCalendar=hourly",
    "sync@.service": "[Service]\nExecStart=show %i %I %f %p %h/x",
    "sync@srv-www.service.d/time.conf": "[Service]\nRuntimeMaxSec=90",
  };
  const { values, warnings } = await importFiles("systemd", files, { only: ["sync@srv-www.timer", "sync@.timer"] });
  expect(values).toMatchObject([{ name: "sync@srv-www", cwd: "/", timeoutSeconds: 90 }]);
  expect(callsOf(values[0], ["show"], { HOME: "/my home" })).toEqual([
    ["srv-www", "srv/www", "/srv/www", "sync", "/my home/x"],
  ]);
  expect(warnings).toContainEqual(expect.stringContaining("sync@.timer is a template"));
});

test("the output of systemctl cat is read", async () => {
  const printed = [
    "# /home/mei/.config/systemd/user/a.timer\n[Timer]\nOnCalendar=daily\nUnit=b.service",
    "# /home/mei/.config/systemd/user/a.timer.d/x.conf\n[Timer]\nOnCalendar=\nOnCalendar=weekly",
    "# /usr/lib/systemd/user/b.service\n[Service]\nExecStart=/bin/b",
  ];
  const { values, warnings } = await importFiles("systemd", { "units.txt": printed.join("\n\n") });
  expect(values).toMatchObject([
    { name: "a", command: "/bin/b", cwd: "~", schedule: { cronExpression: "weekly", startingDeadlineSeconds: 60 } },
  ]);
  expect(warnings).toEqual([]);
});

test("a monotonic timer becomes a rate, which needs no zone", async () => {
  const { values, warnings } = await units("ExecStart=/bin/a", "OnBootSec=5min\nOnUnitActiveSec=1h 30min", {
    zone: undefined,
  });
  expect(values).toMatchObject([{ schedule: { every: "5400s", paused: true } }]);
  expect(warnings).toEqual([expect.stringMatching(/^a.timer:2: OnBootSec= is not carried over/)]);
});

test("a bad line is named", async () => {
  const { values, errors } = await units("ExecStart=/bin/a\nnonsense", "OnCalendar=*/5:00\nOnCalendar=daily");
  expect(values).toMatchObject([{ schedule: { cronExpression: "daily" } }]);
  expect(errors).toEqual([
    expect.stringMatching(/^a.service:4: /),
    expect.stringMatching(/^a.timer:2: .*not a valid SYSTEMD/),
  ]);
  expect((await units('ExecStart=/bin/a "b')).errors).toEqual(['a.service:3: ExecStart has a " that is never closed']);
  expect(await units("ExecStart=/bin/date +%m")).toMatchObject({
    values: [],
    warnings: [expect.stringContaining("%m stands for")],
  });
  expect((await importFiles("systemd", { "b.timer": "[Timer]\nOnCalendar=daily" })).errors[0]).toContain(
    "b.service is not beside",
  );
});
