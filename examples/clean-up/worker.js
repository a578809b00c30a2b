// Removes old files from the folders under a root, with one shard for each region.
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { Worker } from "downbeat";

const [root] = process.argv.slice(2);
if (!root) throw new Error("Name the folder that holds north, south and west");
const worker = new Worker({ url: process.env.DOWNBEAT_URL, token: process.env.DOWNBEAT_TOKEN, logger: console });

worker.job(
  "clean-up",
  {
    mode: "SHARD",
    shards: ["north", "south", "west"],
    input: { days: 30 },
    retryCount: 2,
    schedule: { cronExpression: "0 3 * * *", zoneId: "Asia/Shanghai", overlapPolicy: "SKIP" },
  },
  async ({ input, shard, log, progress, signal }) => {
    const folder = join(root, shard.parameter);
    const names = await readdir(folder);
    let removed = 0;
    for (const [index, name] of names.entries()) {
      signal.throwIfAborted();
      progress((100 * index) / names.length);
      const { mtimeMs } = await stat(join(folder, name));
      if (mtimeMs > Date.now() - input.days * 86_400_000) continue;
      await rm(join(folder, name));
      log("Removed", join(shard.parameter, name));
      removed++;
    }
    return { region: shard.parameter, removed };
  },
);

for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => void worker.stop());
await worker.start();
