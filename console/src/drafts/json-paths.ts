/** Reads and changes a value inside a definition. A change copies only what is on its path, so undo is cheap. */
import { type Path, listIn, objectIn } from "../graph/outline.ts";
import type { Json, JsonObject } from "../sdk.ts";

const PATH_PART = /\[(\d+|"(?:[^"\\]|\\.)*")\]|[^.[]+/g;

export function valueAt(root: Json | undefined, [key, ...rest]: Path): Json | undefined {
  if (key === undefined) return root;
  const holder = typeof key === "number" ? listIn(root) : objectIn(root);
  return Object.hasOwn(holder, key) ? valueAt((holder as JsonObject)[key], rest) : undefined;
}

/** Makes the objects that are missing on the way. `undefined` removes the value. */
export function withValue<T extends Json | undefined>(root: T, [key, ...rest]: Path, value: Json | undefined): T {
  if (key === undefined) return value as T;
  const inner = withValue(valueAt(root, [key]), rest, value);
  if (typeof key === "number") return listIn(root).toSpliced(key, 1, ...(inner === undefined ? [] : [inner])) as T;
  const changed = { ...objectIn(root), [key]: inner };
  if (inner === undefined) delete changed[key];
  return changed as T;
}

/** Keeps the key's place among the others. */
export function withKeyRenamed(object: JsonObject, from: string, to: string): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key === from ? to : key, value]));
}

export const startsWith = (path: Path, prefix: Path): boolean =>
  prefix.length <= path.length && prefix.every((key, index) => String(key) === String(path[index]));

/** Reads the server's way of naming a field: `tasks[1].decisionCases["too hot"][0].name`. */
export function parsePath(text: string): Path {
  return Array.from(text.matchAll(PATH_PART), ([part, bracketed]) =>
    bracketed ? (JSON.parse(bracketed) as string | number) : part,
  );
}
