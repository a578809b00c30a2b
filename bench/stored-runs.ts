/** A long history in minutes: one run is played, and its rows are copied as if it had run again and again since. */
import { idSequence } from "../src/model/ids.ts";
import type { Row, Value, Write } from "../src/store/database.ts";
import { openDatabase } from "../src/store/opening.ts";
import { HEADS, PARTS, TASKS } from "../src/store/tables.ts";
import type { Node, Stage } from "./stage.ts";
import { PAYLOAD } from "./w3.ts";

const BATCH = 1000;
const APART_MS = 100;

/** A server whose store has that many finished runs of three tasks. */
export async function storeWith(stage: Stage, runs: number): Promise<Node> {
  const node = await stage.serve();
  const tasks = ["a", "b", "c"].map((ref) => ({
    name: ref,
    taskReferenceName: ref,
    type: "NOOP",
    inputParameters: { payload: "${workflow.input}" },
  }));
  await node.define("filler", tasks);
  const id = await node.text("POST", "/workflow/filler", PAYLOAD);
  // Such a run takes one step, so all its times are this one.
  const time = await node.endOf(id);
  await node.close();

  const database = await openDatabase(node.db);
  const originals: Write[] = [];
  for (const table of [HEADS.runs, TASKS, PARTS]) {
    const sql = `SELECT * FROM ${table.name} WHERE ${table.key[0]} = ?`;
    originals.push({ verb: "insert", table, rows: await database.query(sql, [id]) });
  }
  const nextId = idSequence(Math.random);

  function copyAt(at: number): (row: Row) => Row {
    const newId = nextId(at);
    const moved = (value: Value): Value =>
      typeof value === "string"
        ? value.replaceAll(id, newId).replaceAll(`${time}`, `${at}`)
        : value === time
          ? at
          : value;
    return (row) => Object.fromEntries(Object.entries(row).map(([column, value]) => [column, moved(value)]));
  }

  for (let left = runs - 1; left > 0; left -= BATCH) {
    const copies = Array.from({ length: Math.min(BATCH, left) }, (_, index) =>
      copyAt(time - (left - index) * APART_MS),
    );
    const writes = originals.map((write) => ({ ...write, rows: copies.flatMap((copy) => write.rows.map(copy)) }));
    await database.transaction("write", (session) => session.write(writes));
  }
  await database.close();
  return stage.join(node);
}
