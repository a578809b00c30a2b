import { randomUUID } from "node:crypto";
import { Client, Connection } from "@temporalio/client";
import { type Payload, launch, ownCourse, race } from "./racing.ts";

const course = ownCourse();
await launch(new URL("temporal-worker.js", import.meta.url), course);
const client = new Client({ connection: await Connection.connect({ address: course.address }) });

const play = (payload: Payload): Promise<unknown> =>
  client.workflow.execute("w3", { taskQueue: "w3", workflowId: randomUUID(), args: [payload] });
process.send?.(await race(course, { start: play, outputOf: (output) => Promise.resolve(output), play }));
