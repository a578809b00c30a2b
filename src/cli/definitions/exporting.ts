import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { APPLY_KINDS, type ApplyKind } from "../../model/apply.ts";
import { DownbeatError } from "../../model/errors.ts";
import { type JsonObject, toText } from "../../model/json.ts";
import { yamlText } from "../files/yaml.ts";
import { jsonText } from "../terminal/escapes.ts";
import { counted, warn } from "../terminal/output.ts";
import type { Session } from "../terminal/session.ts";
import { fileStems } from "./file-names.ts";
import { KINDS, KIND_TITLES, kindCalled } from "./kinds.ts";
import { filesIn } from "./reading.ts";
import { tidy } from "./tidying.ts";

export interface ExportOptions {
  kind?: string;
  format?: "yaml" | "json";
}

interface Exported {
  /** From the export's folder, without the format's ending. */
  path: string;
  definition: JsonObject;
}

function kindsIn(list: string | undefined): readonly ApplyKind[] {
  if (list === undefined) return APPLY_KINDS;
  const kinds = list.split(",").map((text) => {
    const kind = kindCalled(text);
    if (!kind) throw new DownbeatError("INVALID", `--kind: '${text}' is none of ${KIND_TITLES}`);
    return kind;
  });
  return APPLY_KINDS.filter((kind) => kinds.includes(kind));
}

async function exported(session: Session, kind: ApplyKind): Promise<Exported[]> {
  const { folder, isVersioned } = KINDS[kind];
  const definitions = (await KINDS[kind].list(session.client)).map((definition) => tidy(kind, definition));
  const stemOf = fileStems(definitions.map(({ name }) => toText(name)));
  return definitions
    .map((definition) => {
      const version = isVersioned ? `.v${toText(definition.version ?? 1)}` : "";
      return { path: join(folder, stemOf(toText(definition.name)) + version), definition };
    })
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

export async function exportDefinitions(
  session: Session,
  folder: string | undefined,
  options: ExportOptions,
): Promise<void> {
  const kinds = kindsIn(options.kind);
  const all = (await Promise.all(kinds.map((kind) => exported(session, kind)))).flat();
  if (folder === undefined) {
    const definitions = all.map(({ definition }) => definition);
    const isJson = options.format === "json" || session.options.json;
    process.stdout.write(isJson ? jsonText(definitions) : definitions.map(yamlText).join("---\n"));
    return;
  }

  const { format = "yaml" } = options;
  const files = new Set<string>();
  await mkdir(folder, { recursive: true });
  for (const { path, definition } of all) {
    const file = join(folder, `${path}.${format}`);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, format === "json" ? jsonText(definition) : yamlText(definition));
    files.add(file);
  }
  // They may be someone's work in progress, so they stay.
  const folders = kinds.map((kind) => join(folder, KINDS[kind].folder));
  const others = (await filesIn([folder])).filter((file) => folders.includes(dirname(file)) && !files.has(file));
  warn(others.map((file) => `${file} is not from this export, and "downbeat apply" would send it too`));
  session.show({ files: [...files] }, () => `Wrote ${counted(files.size, "definition")} to ${folder}`);
}

export function printDefinition(session: Session, kind: ApplyKind, definition: object): void {
  process.stdout.write(session.options.json ? jsonText(definition) : yamlText(tidy(kind, definition)));
}
