/** W3: a run of three steps that do nothing, with a payload of 206 bytes, by Conductor's HTTP calls. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { inFlight, inTurn, report, timed } from "./measure.ts";
import { Caller, type Node, type Stage } from "./stage.ts";
import { withWorker } from "./workers.ts";

const IN_FLIGHT = 64;
const WARM_UP = 3000;
const RUNS = 10_000;
/** One start and three results. */
const CALLS_IN_RUN = 4;

export const PAYLOAD = { orderId: 1, customer: "c".repeat(40), note: "n".repeat(129) };

export function defineW3(node: Node): Promise<void> {
  const sources = ["workflow.input", "s0.output.payload", "s1.output.payload"];
  return node.define(
    "w3",
    sources.map((source, index) => ({
      name: "step",
      taskReferenceName: `s${index}`,
      inputParameters: { payload: `\${${source}}` },
    })),
  );
}

/** Runs a second. */
export async function w3Rate(node: Node, runs = RUNS): Promise<number> {
  await defineW3(node);
  const before = await node.completed();
  const ms = await withWorker(node, "step", async (reached) => {
    const play = (count: number, earlier: number): Promise<unknown> =>
      inFlight(IN_FLIGHT, count, () => node.text("POST", "/workflow", { name: "w3", input: PAYLOAD })).then(() =>
        reached(3 * (earlier + count)),
      );
    await play(WARM_UP, 0);
    return timed(() => play(runs, WARM_UP));
  });
  const completed = (await node.completed()) - before;
  if (completed !== WARM_UP + runs) throw new Error(`${completed} runs completed, of ${WARM_UP + runs}`);
  return (runs / ms) * 1000;
}

async function echoLimit(): Promise<number> {
  const server = fork(new URL("echo.js", import.meta.url));
  const echo = new Caller(((await once(server, "message")) as [string])[0]);
  const play = (runs: number): Promise<void> =>
    inFlight(IN_FLIGHT, runs * CALLS_IN_RUN, () => echo.json("POST", "/echo", PAYLOAD));
  await play(WARM_UP);
  const ms = await timed(() => play(RUNS));
  await echo.close();
  server.kill();
  return (RUNS / ms) * 1000;
}

export async function w3(stage: Stage): Promise<void> {
  const [limits = [], rates = []] = await inTurn(echoLimit, async () => {
    const node = await stage.serve();
    return w3Rate(node).finally(() => node.close());
  });
  const limit = report("Echo limit", limits, "runs/s");
  report("Share of the echo limit", [(100 * report("Downbeat", rates, "runs/s")) / limit], "%");
}
