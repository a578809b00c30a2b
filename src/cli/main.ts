#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { DownbeatError, messageOf } from "../model/errors.ts";
import { ClientError } from "../sdk/index.ts";
import { alertCommand } from "./alert.ts";
import { applyCommand } from "./apply.ts";
import { auditCommand } from "./audit.ts";
import { benchCommand } from "./bench.ts";
import { calendarCommand } from "./calendar.ts";
import { dbCommand } from "./db.ts";
import { deadLetterCommand } from "./dead-letter.ts";
import { delayedCommand } from "./delayed.ts";
import { diffCommand } from "./diff.ts";
import { eventCommand } from "./event.ts";
import { exportCommand } from "./export.ts";
import { groupCommand } from "./group.ts";
import { hookCommand } from "./hook.ts";
import { importCommand } from "./import.ts";
import { jobCommand } from "./job.ts";
import { loginCommands } from "./login.ts";
import { namespaceCommand } from "./namespace.ts";
import { nextCommand } from "./next.ts";
import { runCommand } from "./run.ts";
import { sceneCommand } from "./scene.ts";
import { scheduleCommand } from "./schedule.ts";
import { secretCommand } from "./secret.ts";
import { serveCommand } from "./serve.ts";
import { fail, note } from "./terminal/output.ts";
import { addSessionOptions } from "./terminal/session.ts";
import { tokenCommand } from "./token.ts";
import { totalsCommand } from "./totals.ts";
import { userCommand } from "./user.ts";
import { workerCommand } from "./worker.ts";
import { workersCommand } from "./workers.ts";
import { workflowCommand } from "./workflow.ts";

const { version, description } = createRequire(import.meta.url)("../../package.json") as Record<string, string>;

function listGlobalOptions(command: Command): void {
  command.configureHelp({ showGlobalOptions: true }).commands.forEach(listGlobalOptions);
}

function report(error: unknown): void {
  const problems =
    error instanceof ClientError ? error.validationErrors : error instanceof DownbeatError ? error.problems : [];
  const lines = problems.map(({ path, message }) => (path ? `${path}: ${message}` : message));
  fail(lines.length > 0 ? lines : [messageOf(error)]);
  if (error instanceof ClientError && error.code === "UNREACHABLE") {
    note(`Start one with "downbeat serve", or name yours with --url or DOWNBEAT_URL.`);
  }
  if (error instanceof ClientError && error.status === 401) {
    note(
      program.opts().token
        ? `Give another token with --token or DOWNBEAT_TOKEN, or leave it out and run "downbeat login".`
        : `Run "downbeat login" with the same --url, or give a token with --token or DOWNBEAT_TOKEN.`,
    );
  }
}

const program = addSessionOptions(new Command("downbeat").description(description ?? ""));
const clientCommands = [
  workerCommand(),
  runCommand(),
  workflowCommand(),
  jobCommand(),
  workersCommand(),
  sceneCommand(),
  deadLetterCommand(),
  scheduleCommand(),
  delayedCommand(),
  calendarCommand(),
  eventCommand(),
  hookCommand(),
  alertCommand(),
  totalsCommand(),
  nextCommand(),
  applyCommand(),
  diffCommand(),
  exportCommand(),
  importCommand(),
  ...loginCommands(),
  namespaceCommand(),
  groupCommand(),
  userCommand(),
  tokenCommand(),
  secretCommand(),
  auditCommand(),
  benchCommand(),
];
program.addCommand(serveCommand()).addCommand(dbCommand());
for (const command of clientCommands) {
  listGlobalOptions(command);
  program.addCommand(command);
}
// After a command, --version names a workflow's version.
if (process.argv.length <= 3) program.version(version ?? "");

// A reader such as `head` has seen enough.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") report(error);
  process.exit();
});

await program.parseAsync().catch(report);
