import { describe, expect, it } from "vitest";
import { eventually } from "../support/api.ts";
import { lacksPostgres, useDatabases } from "../support/databases.ts";
import type { Load } from "./load.ts";
import { playRound } from "./round.ts";

describe.skipIf(lacksPostgres())("the checker", () => {
  const databases = useDatabases("PostgreSQL");

  it("names every guarantee that is broken behind the server's back", { timeout: 300_000 }, async () => {
    const [db, server] = [await databases(), await databases.server()];
    const sql = (statement: string) => server.query(db, statement);
    const moveCursor = (name: string, ms: number) =>
      sql(
        `UPDATE schedules SET version = version + 1, head = jsonb_set(head::jsonb, '{cursor}', to_jsonb((head::jsonb ->> 'cursor')::bigint + ${ms}))::text WHERE name = '${name}'`,
      );

    async function sabotage(load: Load) {
      const [lost, forgetful, twice, again] = await eventually(async () => {
        expect((await sql("SELECT 1 FROM slots WHERE schedule_name = 'tick0'")).length).toBeGreaterThan(2);
        const runs = await sql("SELECT id, head FROM runs WHERE name = 'light' AND status = 'COMPLETED'");
        expect(runs.length).toBeGreaterThan(3);
        return runs;
      });
      await sql(`DELETE FROM runs WHERE id = '${lost.id}'`);
      await sql(`UPDATE tasks SET body = replace(body, '"token":', '"token":-') WHERE run_id = '${forgetful.id}'`);
      await sql(`UPDATE tasks SET body = replace(body, '"ref":"last"', '"ref":"first"') WHERE run_id = '${twice.id}'`);

      const { idempotencyKey } = JSON.parse(again.head);
      await sql(`DELETE FROM idempotency_keys WHERE head LIKE '%${again.id}%'`);
      await load.call("POST", "/workflow", { name: "light", idempotencyKey });

      const tasks = [{ name: "nap", taskReferenceName: "nap", type: "WAIT", inputParameters: { duration: "3s" } }];
      await sql(
        `DELETE FROM timers WHERE subject_id = '${await load.call("POST", "/workflow", { name: "stranded", workflowDef: { name: "stranded", tasks } })}'`,
      );
      await moveCursor("tick0", -2000);
      await moveCursor("tick1", 2000);
      const [{ skipped }] = await sql(
        "SELECT (head::jsonb ->> 'cursor')::bigint AS skipped FROM schedules WHERE name = 'tick1'",
      );
      await eventually(() => expect(Date.now()).toBeGreaterThan(Number(skipped)));
    }

    const { violations } = await playRound({
      db,
      server,
      seed: 1,
      nodes: 1,
      runs: 50,
      faults: [],
      dueTogether: 0,
      calmMs: 0,
      stuckAfterMs: 8000,
      sabotage,
    });
    expect([...new Set(violations.map((violation) => violation.split(":")[0]))].sort()).toEqual([
      "counted twice",
      "doubled key",
      "doubled slot",
      "lost result",
      "lost slot",
      "lost start",
      "unfinished run",
    ]);
  });
});
