import { readFile } from "node:fs/promises";

const PAGES_PER_MB = 16;

interface Memory {
  readonly buffer: ArrayBuffer;
}

// TypeScript declares this global only with the browser's types.
declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<object>;
  Memory: new (pages: { initial: number; maximum: number }) => Memory;
};

export async function compileWasm(specifier: string): Promise<object> {
  return WebAssembly.compile(await readFile(new URL(import.meta.resolve(specifier))));
}

export function cappedMemory(initialMb: number, maximumMb: number): Memory {
  return new WebAssembly.Memory({ initial: initialMb * PAGES_PER_MB, maximum: maximumMb * PAGES_PER_MB });
}
