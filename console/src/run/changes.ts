import { type JsonObject, stringifyJson } from "../sdk.ts";

/** What readers see in place of a value that is among the workflow's `maskedFields`. */
const MASK = '"***"';

export const differs = (a: unknown, b: unknown): boolean => stringifyJson(a) !== stringifyJson(b);

export function changedKeys(before: JsonObject, after: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.keys({ ...before, ...after })
      .filter((key) => differs(before[key], after[key]))
      // An override cannot take a key away, so one that was deleted is emptied.
      .map((key) => [key, after[key] ?? null]),
  );
}

/** The masked field, if there is one, whose real value would be replaced by its mask if this were sent. */
export function maskedField(value: unknown, maskedFields: readonly string[]): string | undefined {
  const text = stringifyJson(value ?? null);
  return maskedFields.find((field) => text.includes(`${stringifyJson(field)}:${MASK}`));
}
