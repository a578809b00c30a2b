/** A command's output as lines, in bounded memory however it is written. */
import type { Readable } from "node:stream";
import { LIMITS } from "../../model/limits.ts";
import { cut } from "../../model/payload.ts";

const TAIL_CHARACTERS = 64 * 1024;

export class Lines {
  readonly #stream: Readable;
  readonly #onLine: (line: string) => void;
  #open = "";
  #tail = "";

  constructor(stream: Readable, onLine: (line: string) => void) {
    this.#stream = stream;
    this.#onLine = onLine;
    stream.setEncoding("utf8").on("data", (text: string) => this.#take(text));
  }

  #take(text: string): void {
    // A progress bar ends its lines with \r alone. One at the very end may be half of \r\n.
    const lines = (this.#open + text).split(/\r\n|\n|\r(?!$)/);
    const open = lines.pop() ?? "";
    for (const line of lines) this.#add(this.#overflow(line));
    this.#open = this.#overflow(open);
  }

  /** Gives what is left of a long line. */
  #overflow(line: string): string {
    while (line.length > LIMITS.logLineCharacters) {
      const piece = cut(line, LIMITS.logLineCharacters);
      this.#add(piece, "");
      line = line.slice(piece.length);
    }
    return line;
  }

  #add(line: string, ending = "\n"): void {
    this.#onLine(line);
    this.#tail += line + ending;
    if (this.#tail.length > 4 * TAIL_CHARACTERS) this.#tail = this.#tail.slice(-2 * TAIL_CHARACTERS);
  }

  /** Gives the last whole lines. What a background process writes later is read and dropped. */
  end(): string {
    this.#stream.removeAllListeners("data").resume();
    if (this.#open) this.#add(this.#open.replace(/\r$/, ""));
    const from = this.#tail.length - TAIL_CHARACTERS;
    return this.#tail.slice(from > 0 ? this.#tail.indexOf("\n", from) + 1 : 0).replace(/\n$/, "");
  }
}
