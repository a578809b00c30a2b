import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Store } from "../store/store.ts";

/** Its files are unlinked at once, so nothing is left behind however the test ends. */
export async function scratchStore(): Promise<Store> {
  const folder = await mkdtemp(join(tmpdir(), "downbeat-test-"));
  try {
    return await Store.open(join(folder, "test.db"));
  } finally {
    await rm(folder, { recursive: true }).catch(() => {});
  }
}
