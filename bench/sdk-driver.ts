/** Downbeat through its own SDK: a client here, and a connected worker beside it. */
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "../src/sdk/index.ts";
import { type Contender, launch, ownCourse, race } from "./peers/racing.ts";

const course = ownCourse<{ work: "w3" | "job" }>();
await launch(new URL("sdk-worker.js", import.meta.url), course);
const client = new Client({ url: course.address, token: course.token });

async function completed(): Promise<number> {
  const { periods } = await client.totals({ count: 2 });
  return periods.reduce((sum, { kinds }) => sum + kinds.WORKFLOW.completed + kinds.JOB.completed, 0);
}

const before = await completed();
async function ended(total: number): Promise<void> {
  while ((await completed()) - before < total) await sleep(10);
}
const outputOf = async (id: string): Promise<Record<string, unknown> | undefined> =>
  (await client.runs.status(id, { includeOutput: true })).output;

const CONTENDERS: Record<typeof course.work, Contender<string>> = {
  w3: {
    start: (input) => client.runs.start({ name: "w3", input }),
    ended,
    outputOf: async (id) => (await outputOf(id))?.payload,
    play: async (input) => (await client.runs.execute({ name: "w3", input })).output.payload,
  },
  job: { start: async (input) => (await client.jobs.run("job", { input })).workflowId ?? "", ended, outputOf },
};
process.send?.(await race(course, CONTENDERS[course.work]));
