/** Makes the two reference pages from the schemas. `npm run record` writes them. */
import { format } from "prettier";
import { expect, test } from "vitest";
import { SECRET_SETTINGS, flagOf, settingsSchema, variableOf } from "../../src/settings.ts";
import { allCommands } from "../support/commands.ts";

const code = (text) => `\`${text}\``;
const sentence = (text = "") => text.replaceAll(/[*<]/g, "\\$&");
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const table = (head, rows) => [head, head.map(() => "-"), ...rows].map(row).join("\n");
const page = (...parts) => format(parts.filter(Boolean).join("\n\n"), { parser: "markdown", printWidth: 120 });
const shown = (value) => (value === undefined || String(value) === "" ? "" : code(value));

test("docs/settings.md lists every setting", async () => {
  const rows = Object.entries(settingsSchema.shape).map(([key, schema]) => [
    code(SECRET_SETTINGS.includes(key) ? variableOf(key) : flagOf(key)),
    shown(schema.parse(undefined)),
    sentence(schema.description),
  ]);
  const text = await page(
    "# Settings",
    `These are the settings of \`downbeat serve\`. Each is a flag (\`--log-level\`), a variable (\`DOWNBEAT_LOG_LEVEL\`) or a key in the
YAML file of \`--config\` (\`logLevel\`), and the first of those wins. Secrets have no flag, as every user of a machine can read
a process's arguments; give a URL that holds a password as a variable too. This page is made by \`npm run record\`.`,
    table(["Setting", "Default", "Meaning"], rows),
  );
  await expect(text).toMatchFileSnapshot("../../docs/settings.md");
});

function section(line, command) {
  const help = command.createHelp();
  const options = line === "downbeat serve" ? [] : command.options.filter(({ hidden }) => !hidden);
  const items = [
    ...command.registeredArguments
      .filter(({ description }) => description)
      .map((argument) => [argument.name(), help.argumentDescription(argument)]),
    ...options.map((option) => [option.flags, help.optionDescription(option)]),
  ];
  const usage = command.commands.length > 0 ? "" : command.usage().replace("[options]", "").trim();
  return [
    `${"#".repeat(Math.min(Math.max(line.split(" ").length, 2), 3))} ${code(`${line} ${usage}`.trim())}`,
    sentence(command.description()) + (line === "downbeat serve" ? ", with these [settings](settings.md)" : ""),
    items.map(([name, meaning]) => `- ${code(name)} ${sentence(meaning)}`).join("\n"),
  ];
}

test("docs/commands.md lists every command", async () => {
  const text = await page(
    "# Commands",
    "Every command and option, as `--help` shows them. [The command line](cli.md) explains them. This page is made by `npm run record`.",
    ...allCommands().flatMap(([line, command]) => section(line, command)),
  );
  await expect(text).toMatchFileSnapshot("../../docs/commands.md");
});
