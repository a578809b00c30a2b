/** What a real Conductor server answered in each scenario: one line for each, as `[name, notes]`. */
import { readFileSync, writeFileSync } from "node:fs";
import type { Notes } from "./player.ts";
import { names } from "./scenarios.ts";

const FILE = new URL("conductor-3.32.1.jsonl", import.meta.url);

export const recorded = new Map<string, Notes>(
  readFileSync(FILE, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line)),
);

export function record(name: string, notes: Notes): void {
  recorded.set(name, notes);
  const known = names.filter((each) => recorded.has(each));
  writeFileSync(FILE, known.map((each) => `${JSON.stringify([each, recorded.get(each)])}\n`).join(""));
}
