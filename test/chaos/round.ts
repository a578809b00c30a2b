import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { openDatabase } from "../../src/store/opening.ts";
import { Dice } from "../engine/random-workflows.ts";
import type { DatabaseServer } from "../support/database-server.ts";
import { startStub } from "../support/stub.ts";
import { type Stored, readStored, violations } from "./checker.ts";
import { Cluster, type Fault } from "./cluster.ts";
import { Load } from "./load.ts";

export interface Round {
  db: string;
  /** Absent for SQLite. */
  server?: DatabaseServer;
  seed: number;
  nodes: number;
  runs: number;
  faults: Fault[];
  dueTogether: number;
  /** The longest calm between two faults. */
  calmMs: number;
  stuckAfterMs?: number;
  /** Breaks guarantees on purpose, once the faults are over. */
  sabotage?(load: Load): Promise<void>;
}

export interface Outcome {
  violations: string[];
  runs: number;
  slots: number;
  results: number;
  /** After each death of a node: how long until every schedule that ticks each second had fired again. */
  recoveryMs: number[];
}

function recoveryAfter(death: number, { firings }: Stored, periods: Map<string, number>): number {
  const ticking = [...periods].filter(([, period]) => period === 1000).map(([name]) => firings.get(name) ?? []);
  return (
    Math.max(
      ...ticking.map((fired) => fired.reduce((first, { at }) => (at > death ? Math.min(first, at) : first), Infinity)),
    ) - death
  );
}

/** The seed decides the faults and the load. What meets what also depends on the machine. */
export async function playRound({
  db,
  server,
  seed,
  nodes,
  runs,
  faults,
  dueTogether,
  calmMs,
  stuckAfterMs = 60_000,
  ...round
}: Round): Promise<Outcome> {
  const dice = new Dice(seed);
  const cluster = await Cluster.start(db, nodes, server);
  const load = new Load(
    cluster.nodes.map(({ url }) => url),
    new Dice(-seed),
  );
  onTestFinished(async () => {
    await Promise.all([load.stop(), cluster.stop()]);
  });
  const stub = await startStub(() => ({}));
  const givingUp = setTimeout(() => void load.stop(), 2 * stuckAfterMs);
  await load.begin(stub.url, dueTogether).finally(() => clearTimeout(givingUp));
  const from = Date.now() + 1;

  for (const [index, fault] of faults.entries()) {
    // Each fault strikes while its share of the runs is under way.
    const share = (part: number) => Math.floor(((index + part) / faults.length) * runs);
    load.allowance = Math.min(runs, share(2));
    const deadline = Date.now() + stuckAfterMs;
    while (load.seen.starts.size < share(0.5) && Date.now() < deadline) await sleep(10);
    await sleep(dice.roll(calmMs));
    await cluster.suffer(fault, dice);
  }
  load.allowance = runs;
  await round.sabotage?.(load);
  const until = await load.drain(stuckAfterMs);
  await load.stop();
  await cluster.stop();

  const database = await openDatabase(db);
  const stored = await readStored(database).finally(() => database.close());
  const { seen, periods } = load;
  return {
    violations: [
      ...cluster.nodes.flatMap(({ troubles }) => troubles),
      ...violations(seen, stored, periods, from, until),
    ],
    runs: seen.starts.size,
    slots: [...stored.firings.values()].reduce((sum, fired) => sum + fired.length, 0),
    results: seen.results.length,
    recoveryMs: cluster.deaths.map((death) => recoveryAfter(death, stored, periods)),
  };
}
