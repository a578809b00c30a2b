/** Executors know jobs and attempts by number. These are worked out, not stored, so every node agrees on them. */
import { hash } from "node:crypto";

/** A positive whole number of at most 48 bits. */
export function numberFor(bits: number, ...parts: (string | number)[]): number {
  return (hash("sha256", JSON.stringify(parts), "buffer").readUIntBE(0, 6) % (2 ** bits - 1)) + 1;
}
