import type { Command } from "commander";
import { createProgram } from "../../src/cli/program.ts";

function* walk(command: Command, line: string): Generator<[line: string, command: Command]> {
  yield [line, command];
  for (const inner of command.commands) yield* walk(inner, `${line} ${inner.name()}`);
}

const program = await createProgram("");

/** Every command of the CLI, with the words that call it. */
export const allCommands = () => [...walk(program, "downbeat")];
