/** Some published clients can only listen on every address. This keeps them on loopback, on Linux. */
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { lacks } from "../support/missing.ts";
import { CACHE, run, works } from "./clients.ts";

export const lacksLoopback = () => lacks(process.platform === "linux" && works("cc", "--version"), "Linux and cc");

/** Variables for the client's process. */
export async function onLoopback(): Promise<object> {
  const library = join(CACHE, "loopback.so");
  mkdirSync(CACHE, { recursive: true });
  await run("cc", ["-shared", "-fPIC", "-o", library, join(import.meta.dirname, "loopback.c")]);
  return { LD_PRELOAD: library };
}

/** Whether each socket that listens on a port does so on 127.0.0.1. */
export function listenersOn(port: number): boolean[] {
  const suffix = `:${port.toString(16).toUpperCase().padStart(4, "0")}`;
  return ["tcp", "tcp6"]
    .flatMap((table) => readFileSync(`/proc/net/${table}`, "utf8").split("\n"))
    .map((line) => line.trim().split(/\s+/))
    .filter(([, local, , state]) => state === "0A" && local.endsWith(suffix))
    .map(([, local]) => local.endsWith(`0100007F${suffix}`));
}
