import { Command } from "commander";
import { type Namespace, everyResult } from "../sdk/index.ts";
import { type Session, action } from "./terminal/session.ts";
import { ifStored } from "./terminal/stored.ts";
import { table } from "./terminal/table.ts";

function namespaceTable(namespaces: Namespace[]): string[] {
  return table(namespaces, { NAME: ({ name }) => name, DESCRIPTION: ({ description }) => description });
}

async function list(session: Session): Promise<void> {
  const namespaces = await everyResult((paging) => session.client.namespaces.list(paging));
  session.show(namespaces, () => namespaceTable(namespaces));
}

async function save(session: Session, name: string, options: { description?: string }): Promise<void> {
  const { namespaces } = session.namespaceless;
  const description = options.description ?? (await ifStored(namespaces.get(name)))?.description;
  const namespace = await namespaces.save(name, { description });
  session.show(namespace, () => namespaceTable([namespace]));
}

async function remove(session: Session, name: string): Promise<void> {
  await session.namespaceless.namespaces.delete(name);
  session.show({ name }, () => `Deleted ${name}`);
}

export function namespaceCommand(): Command {
  const namespace = new Command("namespace").description("manage namespaces: environments that share nothing");
  namespace.command("list").description("list your namespaces").action(action(list));
  namespace
    .command("save <name>")
    .description("create a namespace, or change its description")
    .option("--description <text>")
    .action(action(save));
  namespace
    .command("delete <name>")
    .description("delete an empty namespace, with its groups, tokens and secrets")
    .action(action(remove));
  return namespace;
}
