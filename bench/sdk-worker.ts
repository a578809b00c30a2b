import { Worker } from "../src/sdk/index.ts";
import { ownCourse } from "./peers/racing.ts";

const SLOTS = 300;

const { address, token, workers } = ownCourse<{ workers?: number }>();
const urls = address.split(",");
const count = workers ?? urls.length;
for (let index = 0; index < count; index++) {
  const worker = new Worker({ url: urls[index % urls.length], token, concurrency: workers ? 8 : SLOTS / count });
  await worker.handle("step", ({ input }) => input).start();
}
process.send?.("ready");
