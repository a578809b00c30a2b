import { describe, expect, it } from "vitest";
import { dialects, useDatabases } from "../support/databases.ts";
import { playRound } from "./round.ts";

describe.each(dialects())("one node on %s", (dialect) => {
  const databases = useDatabases(dialect);

  it("loses, doubles and strands nothing when it is killed 20 times under load", { timeout: 600_000 }, async () => {
    const server = dialect === "SQLite" ? undefined : await databases.server();
    const faults = Array(20).fill("kill");
    const outcome = await playRound({
      db: await databases(),
      server,
      seed: 1,
      nodes: 1,
      runs: 2000,
      faults,
      workers: 1,
      dueTogether: 0,
      calmMs: 300,
    });
    expect(outcome).toMatchObject({ violations: [], runs: 2000 });
    expect(outcome.slots).toBeGreaterThan(20);
    expect(outcome.fleet.begun).toBeGreaterThan(0);
  });
});
