/** Writes commands for a POSIX shell. */

/** Shell text that is left to the shell, such as `"$HOME"`, among literal pieces. */
export interface Expansion {
  shell: string;
}
export type Word = (string | Expansion)[];

/** Without `=`, which would make a first word an assignment. */
const PLAIN = /^[\w@%+:,./-]+$/;
const PLAIN_ARGUMENT = /^[\w@%+:,./-][\w@%+:,./=-]*$/;

function quoted(text: string, plain: RegExp = PLAIN_ARGUMENT): string {
  return plain.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

export function wordText(word: Word, plain?: RegExp): string {
  const merged: Word = [];
  for (const piece of word) {
    const last = merged.at(-1);
    if (typeof piece === "string" && typeof last === "string") merged[merged.length - 1] = last + piece;
    else if (piece !== "") merged.push(piece);
  }
  return merged.map((piece) => (typeof piece === "string" ? quoted(piece, plain) : piece.shell)).join("") || "''";
}

export function commandText(words: readonly (string | Word)[]): string {
  return words.map((word, index) => wordText([word].flat(), index === 0 ? PLAIN : undefined)).join(" ");
}

/** Lines of which the first to fail ends the script. */
export function script(lines: readonly string[]): string {
  return (lines.length > 1 ? ["set -e", ...lines] : lines).join("\n");
}

/** In a job's `env`, `${workflow.…}` would be filled in. */
export function literalEnv(variables: ReadonlyMap<string, string>): Record<string, string> | undefined {
  if (variables.size === 0) return undefined;
  return Object.fromEntries(
    [...variables].map(([name, value]) => [name, value.replaceAll(/\$\{workflow\.[^}]*\}/g, "$$$&")]),
  );
}
