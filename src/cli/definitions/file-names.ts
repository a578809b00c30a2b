/** A file name for any definition's name, which Linux, macOS and Windows all accept and keep apart. */
import { createHash } from "node:crypto";

/** Fifty characters of four bytes each leave room for the endings within 255 bytes. */
const MAX_CHARACTERS = 50;
const WINDOWS_DEVICE = /^(?=(?:con|prn|aux|nul|com\p{N}|lpt\p{N})(?:\.|$))/iu;

function stemOf(name: string): string {
  const plain = name.replaceAll(/[^\p{L}\p{M}\p{N}._-]|^[.-]/gu, "_").replace(WINDOWS_DEVICE, "_");
  return Array.from(plain).slice(0, MAX_CHARACTERS).join("");
}

const folded = (name: string): string => name.normalize("NFKD").toLowerCase().toUpperCase();

/** A name that had to change, or that differs from another only in case, gets a digest of the real one. */
export function fileStems(names: readonly string[]): (name: string) => string {
  const uses = new Map<string, number>();
  for (const name of new Set(names)) uses.set(folded(name), (uses.get(folded(name)) ?? 0) + 1);
  return (name) => {
    const stem = stemOf(name);
    if (stem === name && uses.get(folded(name)) === 1) return stem;
    return `${stem}~${createHash("sha256").update(name).digest("hex").slice(0, 12)}`;
  };
}
