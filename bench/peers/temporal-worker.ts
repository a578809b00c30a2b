import { fileURLToPath } from "node:url";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { type Payload, ownCourse } from "./racing.ts";

Runtime.install({ logger: new DefaultLogger("ERROR") });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address: ownCourse().address }),
  taskQueue: "w3",
  workflowsPath: fileURLToPath(new URL("temporal-workflow.js", import.meta.url)),
  activities: { step: (payload: Payload) => Promise.resolve(payload) },
  maxConcurrentWorkflowTaskPolls: 16,
  maxConcurrentActivityTaskPolls: 16,
});
process.send?.("ready");
await worker.run();
