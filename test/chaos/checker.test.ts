import { appendFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { parseTaskId } from "../../src/model/ids.ts";
import { eventually } from "../support/api.ts";
import { lacksPostgres, useDatabases } from "../support/databases.ts";
import type { JobLoad } from "./jobs.ts";
import type { Load } from "./load.ts";
import { playRound } from "./round.ts";
import type { Workers } from "./workers.ts";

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

    /** How each violation that the fleet's checks owe must begin. */
    const owed: string[] = [];

    async function sabotageFleet(load: Load, jobs: JobLoad, workers: Workers) {
      const completed = (name: string) =>
        eventually(async () => {
          const runs = await sql(`SELECT id FROM runs WHERE name = '${name}' AND status = 'COMPLETED'`);
          expect(runs.length).toBeGreaterThan(1);
          return runs.map(({ id }) => id as string);
        }, 120_000);
      const [single, sharded, mapped, broadcast, once, items] = await Promise.all(
        ["single", "sharded", "mapped", "broadcast", "once", "scene"].map(completed),
      );
      await jobs.stop();

      const lineOf = (runId: string) =>
        workers.beginnings().findLast(({ taskId }) => parseTaskId(taskId).runId === runId);
      const forge = (runId: string, fields: object) =>
        appendFileSync(workers.journal, `${JSON.stringify({ ...lineOf(runId), token: "forged", ...fields })}\n`);
      const fail = (id: string) =>
        sql(`UPDATE runs SET head = replace(head, 'COMPLETED', 'FAILED') WHERE id = '${id}'`);

      forge(single[0], {});
      forge(single[1], { fence: 99 });
      forge(once[0], { fence: 0 });
      forge(broadcast[0], { fence: 0, worker: "a stranger" });
      owed.push(`doubled fence: ${single[0]}`, `stale result: ${single[1]}`);
      owed.push(`begun twice: ${once[0]}`, `wrong worker: ${broadcast[0]}`);

      // One result counts for a second shard too.
      const twin = { ...lineOf(sharded[0]), part: lineOf(sharded[0]).part === "0/5" ? "1/5" : "0/5" };
      forge(sharded[0], twin);
      await sql(`UPDATE tasks SET body = replace(body, '"token":"', '"token":"old') WHERE run_id = '${sharded[1]}'`);
      owed.push(`extra part: ${sharded[0]}`, `stale result: ${sharded[1]}`, `lost part: ${sharded[1]}`);

      await sql(`DELETE FROM tasks WHERE run_id = '${mapped[0]}' AND body LIKE '%"path":"root.1.0"%'`);
      await sql(`UPDATE parts SET body = '{"results":[]}' WHERE subject_id = '${mapped[1]}' AND part_key = 'output'`);
      owed.push(`lost part: ${mapped[0]} completed without root.1.0`, "unknown task", `wrong output: ${mapped[1]}`);

      await Promise.all([fail(once[1]), fail(items[0]), sql(`DELETE FROM runs WHERE id = '${items[1]}'`)]);
      await sql("INSERT INTO holdings (session_id, task_id, fence) VALUES ('gone', 'forgotten', 1)");
      owed.push(`unfinished job: ${once[1]}`, `unfinished job: ${items[0]}`, `lost run: ${items[1]}`);
      owed.push("holding left: forgotten");

      const add = async () => JSON.parse(await load.call("POST", "/retry-scenes/scene/items", { key: "twins" })).id;
      await sql(`DELETE FROM idempotency_keys WHERE head LIKE '%${await add()}%'`);
      await add();
      owed.push("doubled item: twins");

      await load.call("PUT", "/jobs/unserved", { handler: "nobody's" });
      owed.push(`unfinished job: ${JSON.parse(await load.call("POST", "/jobs/unserved/run", {})).workflowId}`);
    }

    const { violations } = await playRound({
      db,
      server,
      seed: 1,
      nodes: 1,
      runs: 50,
      faults: [],
      workers: 2,
      dueTogether: 0,
      calmMs: 0,
      stuckAfterMs: 8000,
      sabotage: (load, jobs, workers) => sabotageFleet(load, jobs, workers).then(() => sabotage(load)),
    });
    expect(owed.filter((start) => !violations.some((violation) => violation.startsWith(start)))).toEqual([]);
    const kindsOf = (all: string[]) => [...new Set(all.map((violation) => violation.split(":")[0]))].sort();
    expect(kindsOf(violations).filter((kind) => !kindsOf(owed).includes(kind))).toEqual([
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
