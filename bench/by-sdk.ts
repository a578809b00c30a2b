/** Downbeat through its own SDK: clients in this process, and connected workers in another. */
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "../src/sdk/index.ts";
import { type Contender, launch } from "./peers/racing.ts";

export interface Field {
  /** Nodes of one cluster, with commas between. Starts and workers are spread over them. */
  address: string;
  token?: string;
  workers?: number;
}

export async function startWorkers({ address, token, workers }: Field): Promise<() => Promise<unknown>> {
  const [, stop] = await launch(new URL("sdk-worker.js", import.meta.url), { address, token, workers });
  return stop;
}

export async function contendersAt({ address, token }: Field): Promise<Record<"w3" | "job", Contender<string>>> {
  const clients = address.split(",").map((url) => new Client({ url, token }));
  let turn = 0;
  const client = (): Client => clients[turn++ % clients.length] as Client;

  async function completed(): Promise<number> {
    const { periods } = await client().totals({ count: 2 });
    return periods.reduce((sum, { kinds }) => sum + kinds.WORKFLOW.completed + kinds.JOB.completed, 0);
  }
  const before = await completed();
  async function ended(total: number): Promise<void> {
    while ((await completed()) - before < total) await sleep(10);
  }
  const outputOf = async (id: string): Promise<Record<string, unknown> | undefined> =>
    (await client().runs.status(id, { includeOutput: true })).output;

  return {
    w3: {
      start: (input) => client().runs.start({ name: "w3", input }),
      ended,
      outputOf: async (id) => (await outputOf(id))?.payload,
      play: async (input) => (await client().runs.execute({ name: "w3", input })).output.payload,
    },
    job: { start: async (input) => (await client().jobs.run("job", { input })).workflowId ?? "", ended, outputOf },
  };
}
