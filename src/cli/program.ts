import { Command } from "commander";
import { addSessionOptions } from "./terminal/session.ts";

type Loaders = Record<string, () => Promise<Command | Command[]>>;

const ON_DATABASE: Loaders = {
  serve: async () => (await import("./serve.ts")).serveCommand(),
  db: async () => (await import("./db.ts")).dbCommand(),
};

const ON_SERVER: Loaders = {
  worker: async () => (await import("./worker.ts")).workerCommand(),
  run: async () => (await import("./run.ts")).runCommand(),
  workflow: async () => (await import("./workflow.ts")).workflowCommand(),
  job: async () => (await import("./job.ts")).jobCommand(),
  workers: async () => (await import("./workers.ts")).workersCommand(),
  scene: async () => (await import("./scene.ts")).sceneCommand(),
  "dead-letter": async () => (await import("./dead-letter.ts")).deadLetterCommand(),
  schedule: async () => (await import("./schedule.ts")).scheduleCommand(),
  delayed: async () => (await import("./delayed.ts")).delayedCommand(),
  calendar: async () => (await import("./calendar.ts")).calendarCommand(),
  event: async () => (await import("./event.ts")).eventCommand(),
  hook: async () => (await import("./hook.ts")).hookCommand(),
  alert: async () => (await import("./alert.ts")).alertCommand(),
  totals: async () => (await import("./totals.ts")).totalsCommand(),
  next: async () => (await import("./next.ts")).nextCommand(),
  apply: async () => (await import("./apply.ts")).applyCommand(),
  diff: async () => (await import("./diff.ts")).diffCommand(),
  export: async () => (await import("./export.ts")).exportCommand(),
  import: async () => (await import("./import.ts")).importCommand(),
  login: async () => (await import("./login.ts")).loginCommands(),
  namespace: async () => (await import("./namespace.ts")).namespaceCommand(),
  group: async () => (await import("./group.ts")).groupCommand(),
  user: async () => (await import("./user.ts")).userCommand(),
  token: async () => (await import("./token.ts")).tokenCommand(),
  secret: async () => (await import("./secret.ts")).secretCommand(),
  audit: async () => (await import("./audit.ts")).auditCommand(),
  bench: async () => (await import("./bench.ts")).benchCommand(),
};

function listGlobalOptions(command: Command): void {
  command.configureHelp({ showGlobalOptions: true }).commands.forEach(listGlobalOptions);
}

/** If the first word names a command, only that one is loaded, so that it starts sooner. */
export async function createProgram(description: string, firstWord = ""): Promise<Command> {
  const program = addSessionOptions(new Command("downbeat").description(description));
  const all = Object.entries({ ...ON_DATABASE, ...ON_SERVER });
  const named = all.filter(([name]) => name === firstWord);
  for (const [name, load] of named.length > 0 ? named : all) {
    for (const command of [await load()].flat()) {
      if (name in ON_SERVER) listGlobalOptions(command);
      program.addCommand(command);
    }
  }
  return program;
}
