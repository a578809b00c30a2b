/** W3: a run of three steps that do nothing, with a payload of 206 bytes, by Conductor's HTTP calls. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { inFlight, inTurn, report, timed } from "./measure.ts";
import { Caller, type Node, type Stage } from "./stage.ts";
import { withWorker } from "./workers.ts";

const IN_FLIGHT = 64;
const WARM_UP = 3000;
const RUNS = 10_000;
const TURNS = 41;
const RUNS_IN_TURN = 1000;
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

/** Gives `use` a warm server with a worker, and a function that plays that many runs to their end. */
async function withPlayer<T>(node: Node, use: (play: (runs: number) => Promise<void>) => Promise<T>): Promise<T> {
  await defineW3(node);
  const before = await node.completed();
  let played = 0;
  const result = await withWorker(node, "step", async (reached) => {
    async function play(runs: number): Promise<void> {
      await inFlight(IN_FLIGHT, runs, () => node.text("POST", "/workflow", { name: "w3", input: PAYLOAD }));
      await reached(3 * (played += runs));
    }
    await play(WARM_UP);
    return use(play);
  });
  const completed = (await node.completed()) - before;
  if (completed !== played) throw new Error(`${completed} runs completed, of ${played}`);
  return result;
}

/** Runs a second. */
export async function w3Rate(node: Node, runs = RUNS): Promise<number> {
  return (runs / (await withPlayer(node, (play) => timed(() => play(runs))))) * 1000;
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

/** A machine's speed drifts by more than the cost that is sought, so two servers take many short turns. */
export async function login(stage: Stage): Promise<void> {
  const [open, closed] = [await stage.serve(), await stage.serve()];
  await closed.closeDoors();
  const costs = await withPlayer(open, (playOpen) =>
    withPlayer(closed, async (playClosed) => {
      const pairs: number[] = [];
      for (let turn = 0; turn < TURNS; turn++) {
        const order = turn % 2 === 0 ? [playOpen, playClosed] : [playClosed, playOpen];
        const ms = new Map<unknown, number>();
        for (const play of order) ms.set(play, await timed(() => play(RUNS_IN_TURN)));
        pairs.push(100 * (1 - (ms.get(playOpen) ?? NaN) / (ms.get(playClosed) ?? NaN)));
      }
      return pairs;
    }),
  );
  report("Throughput lost to log-in", costs, "%");
}
