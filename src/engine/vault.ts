import { type Path, readPath } from "../expressions/json-path.ts";
import { mapStrings, pathOf } from "../expressions/template.ts";
import { type Json, type JsonObject, parseJsonOrText, toText } from "../model/json.ts";
import { type Deciding, type Vault, need } from "./needs.ts";
import type { Task } from "./task.ts";

/** Reads `workflow.env.NAME` or `workflow.secrets.NAME`. A longer path reads the value as JSON. */
export function readVault(vault: Vault, path: Path): Json {
  const [, shelf = "", name = "", ...inside] = path.keys;
  const text = (shelf === "env" ? vault.env : vault.secrets).get(name);
  if (text === undefined) return null;
  return readPath(path, { workflow: { [shelf]: { [name]: inside.length > 0 ? parseJsonOrText(text) : text } } });
}

/**
 * A task's input on its way to whoever does the work. Secrets are filled in only where the definition asked for
 * them, so data that merely looks like a secret's expression stays as it is.
 */
export function* revealedInput({ input, secrets }: Task): Deciding<JsonObject> {
  if (!secrets) return input;
  const vault = yield* need((sources) => sources.vault);
  const uses = secrets.map(({ pointer, expression }) => ({ place: JSON.stringify(pointer), expression }));
  return mapStrings(input, (text, pointer) => {
    const here = JSON.stringify(pointer);
    let revealed = text;
    for (const { expression } of uses.filter(({ place }) => place === here)) {
      const path = pathOf(expression);
      const value = path instanceof SyntaxError ? null : readVault(vault, path);
      if (text === `\${${expression}}`) return value;
      revealed = revealed.replaceAll(`\${${expression}}`, () => toText(value));
    }
    return revealed;
  }) as JsonObject;
}
