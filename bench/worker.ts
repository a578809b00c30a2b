/** A worker as Conductor's SDKs have it: batch polls fill its free slots, and update-v2 keeps a slot busy. */
import type { TaskView } from "../src/model/run.ts";
import { Caller } from "./stage.ts";

const SLOTS = 300;
const REPORT_EVERY_MS = 10;

const [url = "", type = "", token] = process.argv.slice(2);
const server = new Caller(url, token || undefined);
let free = SLOTS;
let done = 0;
let onFree = (): void => {};

async function work(first: TaskView): Promise<void> {
  for (let task: TaskView | null = first; task; done++) {
    const { workflowInstanceId, taskId, inputData }: TaskView = task;
    const result: object = {
      workflowInstanceId,
      taskId,
      workerId: "bench",
      status: "COMPLETED",
      outputData: inputData,
    };
    task = await server.json<TaskView | null>("POST", "/tasks/update-v2", result);
  }
  free++;
  onFree();
}

process.on("disconnect", () => process.exit());
setInterval(() => process.send?.(done), REPORT_EVERY_MS);
for (;;) {
  if (free === 0) await new Promise<void>((resolve) => (onFree = resolve));
  const tasks = await server.json<TaskView[]>(
    "GET",
    `/tasks/poll/batch/${type}?count=${free}&timeout=1000&workerid=bench`,
  );
  free -= tasks.length;
  for (const task of tasks) void work(task);
}
