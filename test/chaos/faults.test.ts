/** A short round. `npm run chaos` makes it a long one. */
import { describe, expect, it } from "vitest";
import { Dice } from "../engine/random-workflows.ts";
import { sharedDialects, useDatabases } from "../support/databases.ts";
import { FAULTS, type Fault } from "./cluster.ts";
import { playRound } from "./round.ts";

const setting = (name: string, fallback: number): number => Number(process.env[`CHAOS_${name}`] ?? fallback);
const [seed, runs, faultCount] = [setting("SEED", 1), setting("RUNS", 1500), setting("FAULTS", FAULTS.length)];

/** Every kind comes once before any comes again. */
function shuffledFaults(dice: Dice): Fault[] {
  const left: Fault[] = [];
  return Array.from({ length: faultCount }, () => {
    if (left.length === 0) left.push(...FAULTS);
    return left.splice(dice.roll(left.length), 1)[0]!;
  });
}

describe.each(sharedDialects())("three nodes and three workers on %s", (dialect) => {
  const databases = useDatabases(dialect);

  it(
    `keep every promise for ${runs} runs through ${faultCount} faults (seed ${seed})`,
    { timeout: 3_600_000 },
    async () => {
      const faults = shuffledFaults(new Dice(seed));
      const dueTogether = Math.min(1000, runs / 10);
      const round = {
        db: await databases(),
        server: await databases.server(),
        nodes: 3,
        seed,
        runs,
        faults,
        workers: 3,
        strikesWorkers: true,
        dueTogether,
        calmMs: 2000,
      };
      const { violations, recoveryMs, ...counts } = await playRound(round);
      console.info(dialect, counts, "milliseconds until schedules fired again after each death:", recoveryMs.join(" "));
      expect(violations.slice(0, 20)).toEqual([]);
      expect(counts.runs).toBe(runs);
      expect(Math.min(...Object.values(counts.fleet))).toBeGreaterThan(0);
    },
  );
});
