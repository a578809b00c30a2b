import { Worker } from "bullmq";
import { Redis } from "ioredis";
import { ownCourse } from "./racing.ts";

const connection = new Redis(ownCourse().address, { maxRetriesPerRequest: null });
await new Worker("jobs", ({ data }) => Promise.resolve(data), { connection, concurrency: 200 }).waitUntilReady();
process.send?.("ready");
