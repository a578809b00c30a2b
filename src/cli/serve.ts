import { Command, Option } from "commander";
import { type JsonObject, isJsonObject } from "../model/json.ts";
import { SECRET_SETTINGS, flagOf, readSettings, settingsSchema } from "../settings.ts";
import { fileError } from "./files/text-file.ts";

async function readConfig(file: string): Promise<JsonObject> {
  const { readDocuments } = await import("./files/documents.ts");
  const [first, second] = await readDocuments(file);
  if (second) throw fileError({ path: second.placeOf([]), message: "begins a second document; settings are one" });
  const settings = first?.value ?? {};
  if (isJsonObject(settings)) return settings;
  throw fileError({ path: file, message: "must be YAML with a setting on each line, such as port: 8080" });
}

async function serve({ config, ...flags }: Record<string, unknown>): Promise<void> {
  const file = typeof config === "string" && config ? await readConfig(config) : undefined;
  const { settings, notNeeded } = readSettings({ flags, env: process.env, file });
  // Before the server says that it is ready. npm passes a signal on to a child that has had it from the terminal
  // already, so a second one changes nothing.
  const stopped = new Promise((resolve) => {
    for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => resolve(name));
  });
  // Only this command loads the server.
  const server = await (await import("../server.ts")).startServer(settings);
  if (notNeeded.length > 0) server.log.info({ keys: notNeeded }, "These settings of Conductor's are not needed here");

  server.log.info({ signal: await stopped }, "Stopping");
  await server.close();
  server.log.info("Stopped");
}

export function serveCommand(): Command {
  const command = new Command("serve")
    .description("run a server")
    .addOption(new Option("--config <file>", "settings in YAML").env("DOWNBEAT_CONFIG"));
  for (const [key, schema] of Object.entries(settingsSchema.shape)) {
    if (SECRET_SETTINGS.includes(key)) continue;
    const fallback: unknown = schema.parse(undefined);
    const isShown = fallback !== undefined && !Array.isArray(fallback);
    const flags = `${flagOf(key)} ${typeof fallback === "boolean" ? "[true|false]" : "<value>"}`;
    const option = new Option(
      flags,
      `${schema.description}${isShown ? ` (default: ${JSON.stringify(fallback)})` : ""}`,
    );
    command.addOption(
      Array.isArray(fallback)
        ? option.argParser((value, earlier?: string) => (earlier ? `${earlier},${value}` : value))
        : option,
    );
  }
  return command.action(serve);
}
