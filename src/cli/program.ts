import { Command } from "commander";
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
import { addSessionOptions } from "./terminal/session.ts";
import { tokenCommand } from "./token.ts";
import { totalsCommand } from "./totals.ts";
import { userCommand } from "./user.ts";
import { workerCommand } from "./worker.ts";
import { workersCommand } from "./workers.ts";
import { workflowCommand } from "./workflow.ts";

function listGlobalOptions(command: Command): void {
  command.configureHelp({ showGlobalOptions: true }).commands.forEach(listGlobalOptions);
}

export function createProgram(description: string): Command {
  const program = addSessionOptions(new Command("downbeat").description(description));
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
  return program;
}
