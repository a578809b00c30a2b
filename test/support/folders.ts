import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export function newFolder(): { path: string; remove: () => void } {
  const path = mkdtempSync(join(tmpdir(), "downbeat-"));
  return { path, remove: () => rmSync(path, { recursive: true, force: true }) };
}
