/** One job for each enqueue. Completed jobs are kept, as Downbeat keeps its runs. */
import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { launch, ownCourse, race } from "./racing.ts";

const course = ownCourse();
await launch(new URL("bullmq-worker.js", import.meta.url), course);
const queue = new Queue("jobs", { connection: new Redis(course.address) });

process.send?.(
  await race(course, {
    start: async (payload) => (await queue.add("job", payload)).id ?? "",
    async ended(total) {
      while ((await queue.getCompletedCount()) < total) await sleep(10);
    },
    outputOf: async (id) => (await queue.getJob(id))?.returnvalue as unknown,
  }),
);
