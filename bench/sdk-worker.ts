import { Worker } from "../src/sdk/index.ts";
import { ownCourse } from "./peers/racing.ts";

const SLOTS = 300;

const { address: url, token, workers = 1 } = ownCourse<{ workers?: number }>();
for (let count = 0; count < workers; count++) {
  const worker = new Worker({ url, token, concurrency: workers === 1 ? SLOTS : 8 });
  await worker.handle("step", ({ input }) => input).start();
}
process.send?.("ready");
