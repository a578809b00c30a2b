/** Users' text must not move the cursor, retitle the window or reorder a line. */
import { stringifyJson } from "../../model/json.ts";

/** Control characters other than the line feed, line separators, and the marks of text direction and byte order. */
export const UNPRINTABLE = /[^\P{Cc}\n]|[\u2028\u2029\u202A-\u202E\u2066-\u2069\uFEFF]/gu;

/** Writes them as `\u001b`, which means the same inside double quotes in JSON and YAML. */
export function escaped(text: string): string {
  return text.replaceAll(UNPRINTABLE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function oneLine(text: string): string {
  return escaped(text.replaceAll(/\r?\n/g, "\\n").replaceAll("\t", "  "));
}

export function jsonText(value: unknown): string {
  return `${escaped(stringifyJson(value, 2))}\n`;
}
