/** The sessions that `login` keeps: a file for each server, so that none is ever sent to another. */
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { rootOf } from "../../sdk/connection.ts";

function fileOf(url: string): string {
  const config = process.env.XDG_CONFIG_HOME || process.env.APPDATA || join(homedir(), ".config");
  return join(config, "downbeat", "sessions", hash("sha256", rootOf(url)));
}

export function keptLogin(url: string): string | undefined {
  const file = fileOf(url);
  return existsSync(file) ? readFileSync(file, "utf8") : undefined;
}

export function forgetLogin(url: string): void {
  rmSync(fileOf(url), { force: true });
}

export function keepLogin(url: string, token: string): void {
  const file = fileOf(url);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // The mode counts only for a file that is new.
  forgetLogin(url);
  writeFileSync(file, token, { mode: 0o600 });
}
