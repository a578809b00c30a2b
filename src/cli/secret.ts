import { Command } from "commander";
import { DownbeatError } from "../model/errors.ts";
import type { Client } from "../sdk/index.ts";
import { readHidden, readValue } from "./terminal/asking.ts";
import { names } from "./terminal/options.ts";
import { type Session, action } from "./terminal/session.ts";
import { table } from "./terminal/table.ts";
import { timeText } from "./terminal/times.ts";

interface Options {
  env?: boolean;
  group?: string;
  sharedWith?: string[];
  file?: string;
}

const shelfOf = ({ client }: Session, { env }: Options): Client["secrets"] =>
  env ? client.environment : client.secrets;

async function list(session: Session, options: Options): Promise<void> {
  const secrets = await shelfOf(session, options).list({ group: options.group });
  session.show(secrets, () =>
    table(secrets, {
      NAME: (secret) => secret.name,
      GROUP: (secret) => secret.group,
      "SHARED WITH": (secret) => secret.sharedWith.join(","),
      SAVED: (secret) => (secret.fromServer ? "in the server's environment" : timeText(secret.updateTime)),
    }),
  );
}

async function set(session: Session, name: string, options: Options): Promise<void> {
  const value = await (options.file === undefined ? readHidden(`Value of ${name}`) : readValue(options.file));
  if (value === "") throw new DownbeatError("INVALID", "The value is empty");
  await shelfOf(session, options).save(name, value, options);
  session.show({ name }, () => `Saved \${workflow.${options.env ? "env" : "secrets"}.${name}}`);
}

async function remove(session: Session, name: string, options: Options): Promise<void> {
  await shelfOf(session, options).delete(name, { group: options.group });
  session.show({ name }, () => `Deleted ${name}`);
}

export function secretCommand(): Command {
  const secret = new Command("secret").description("keep secrets and environment values, which are never read back");
  const owner = "its group; your only one, or default, if left out";
  secret
    .command("list")
    .description("list their names")
    .option("--group <group>", "only those that this group can use")
    .action(action(list));
  secret
    .command("set <name>")
    .description("create or replace one; the value is asked for, or read from standard input")
    .option("--file <file>", "read the value from a file")
    .option("--group <group>", owner)
    .option("--shared-with <groups>", "the other groups that may use it, * or none; as it was if left out", names)
    .showHelpAfterError("The value is never an argument: type it at the prompt, pipe it in, or use --file.")
    .action(action(set));
  secret.command("delete <name>").description("delete one").option("--group <group>", owner).action(action(remove));
  for (const verb of secret.commands) verb.option("--env", "environment values, in place of secrets");
  return secret;
}
