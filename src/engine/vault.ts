/** Secrets are filled in on the way to a task, and taken out of what comes back from it. */
import { type Path, readPath } from "../expressions/json-path.ts";
import { mapStrings, pathOf } from "../expressions/template.ts";
import { HIDDEN } from "../model/access.ts";
import { type Json, type JsonObject, parseJsonOrText, toText } from "../model/json.ts";
import type { Owner } from "../model/owner.ts";
import { type Deciding, type Vault, need } from "./needs.ts";
import type { Run } from "./run.ts";
import { workersOf } from "./sharing.ts";
import type { Task } from "./task.ts";

/** A shorter value would turn up by chance, and hiding it would spoil honest data. */
const SHORTEST_CONCEALED = 6;

export const vaultOf = (owner: Owner): Deciding<Vault> => need(({ groups }) => groups.vault(owner));

/** Reads `workflow.env.NAME` or `workflow.secrets.NAME`. A longer path reads the value as JSON. */
export function readVault(vault: Vault, path: Path): Json {
  const [, shelf = "", name = "", ...inside] = path.keys;
  const text = vault.read(shelf === "env" ? "env" : "secrets", name);
  if (text === undefined) return null;
  return readPath(path, { workflow: { [shelf]: { [name]: inside.length > 0 ? parseJsonOrText(text) : text } } });
}

function valueOf(vault: Vault, expression: string): Json {
  const path = pathOf(expression);
  return path instanceof SyntaxError ? null : readVault(vault, path);
}

/**
 * A task's input on its way to whoever does the work. Secrets are filled in only where the definition asked for
 * them, so data that merely looks like a secret's expression stays as it is.
 */
export function* revealedInput(run: Run, { input, secrets }: Task): Deciding<JsonObject> {
  if (!secrets) return input;
  const vault = yield* vaultOf(run.head);
  const uses = secrets.map(({ pointer, expression }) => ({ place: JSON.stringify(pointer), expression }));
  return mapStrings(input, (text, pointer) => {
    const here = JSON.stringify(pointer);
    let revealed = text;
    for (const { expression } of uses.filter(({ place }) => place === here)) {
      const value = valueOf(vault, expression);
      if (text === `\${${expression}}`) return value;
      revealed = revealed.replaceAll(`\${${expression}}`, () => toText(value));
    }
    return revealed;
  }) as JsonObject;
}

const metadataNames = (run: Run, task: Task): readonly string[] =>
  run.definitionOf(task).taskDefinition?.runtimeMetadata ?? [];

/** The values that a task's definition wants its workers to have, from their own group's vault. */
export function* runtimeMetadata(run: Run, task: Task): Deciding<Record<string, string> | undefined> {
  const names = metadataNames(run, task);
  if (names.length === 0) return undefined;
  const vault = yield* vaultOf(workersOf(run, task));
  const values = names.map((name) => [name, vault.read("secrets", name) ?? vault.read("env", name)] as const);
  return Object.fromEntries(values.filter((entry): entry is [string, string] => entry[1] !== undefined));
}

export function hasSecrets(run: Run, task: Task): boolean {
  return task.secrets !== undefined || metadataNames(run, task).length > 0;
}

/** As it is, and as JSON and URLs carry it. */
function spellings(text: string): string[] {
  if (text.length < SHORTEST_CONCEALED) return [];
  const whole = text.toWellFormed();
  return [
    text,
    JSON.stringify(text).slice(1, -1),
    encodeURIComponent(whole),
    whole.replaceAll(/[^!-~]+/g, encodeURIComponent),
  ];
}

/** A value from a task, with `***` wherever it repeats a secret that the task was given. */
export function* concealed<T>(run: Run, task: Task, value: T): Deciding<T> {
  if (!hasSecrets(run, task)) return value;
  const [own, workers] = [yield* vaultOf(run.head), yield* vaultOf(workersOf(run, task))];
  const given = [
    ...(task.secrets ?? []).map(({ expression }) => valueOf(own, expression)),
    ...metadataNames(run, task).map(
      (name) => workers.read("secrets", name) ?? (workers.isSealed(name) ? workers.read("env", name) : null) ?? null,
    ),
  ];
  const texts: string[] = [];
  mapStrings(given, (text) => texts.push(...spellings(text)));
  const secrets = [...new Set(texts)].sort((a, b) => b.length - a.length);
  return mapStrings(value as Json, (text) => secrets.reduce((rest, one) => rest.replaceAll(one, HIDDEN), text)) as T;
}
