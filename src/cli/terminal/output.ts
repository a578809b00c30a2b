/** Results go to standard output; progress, warnings and errors to standard error. */
import { oneLine } from "./escapes.ts";

export type Lines = string | readonly string[];

function textOf(lines: Lines): string {
  return [lines]
    .flat()
    .map((line) => `${oneLine(line)}\n`)
    .join("");
}

export function print(lines: Lines): void {
  process.stdout.write(textOf(lines));
}

export function note(lines: Lines): void {
  process.stderr.write(textOf(lines));
}

export function warn(warnings: readonly string[]): void {
  note(warnings.map((warning) => `warning: ${warning}`));
}

/** Reports errors and lets the command go on to a non-zero exit. */
export function fail(errors: readonly string[]): void {
  note(errors.map((error) => `error: ${error}`));
  if (errors.length > 0) process.exitCode = 1;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
