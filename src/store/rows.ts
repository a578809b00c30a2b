import type { EventRow, StoredHead, SubjectTable } from "../engine/changes.ts";
import type { Rows, SlotFate, TaskSelection } from "../engine/needs.ts";
import type { Task } from "../engine/task.ts";
import { type Answer, after, drive } from "../model/answer.ts";
import type { RunStatus } from "../model/run.ts";
import { type Querying, type Session, ask } from "./database.ts";
import { decode } from "./encoding.ts";
import { EVENTS, HEADS, PARTS, TASKS } from "./tables.ts";

interface Body {
  body: string;
}

const HEAD_COLUMNS = ["version", "head"];
const EVENT_COLUMNS = ["namespace", "body"];
const BODY = ["body"];
const TASKS_OF_RUN = "SELECT body FROM tasks WHERE run_id = ?";
/** From this many references on, reading the whole run is cheaper than asking for each. */
const MANY_REFS = 50;

function* latestTasks(runId: string, refs: readonly string[]): Querying<Body[]> {
  if (refs.length >= MANY_REFS) {
    const wanted = new Set(refs);
    const newest = "SELECT ref, max(seq) AS seq FROM tasks WHERE run_id = ? GROUP BY ref";
    const found = yield* ask((sql) => sql.query<{ ref: string; seq: number }>(newest, [runId]));
    const keys = found.filter(({ ref }) => wanted.has(ref)).map(({ seq }) => [runId, seq]);
    return yield* ask((sql) => sql.find<Body>({ table: TASKS, columns: BODY, keys }));
  }
  const rows: Body[] = [];
  for (const ref of refs) {
    // Ordering by the reference too keeps a planner from walking the whole run by its primary key.
    const newest = `${TASKS_OF_RUN} AND ref BETWEEN ? AND ? ORDER BY ref DESC, seq DESC LIMIT 1`;
    rows.push(...(yield* ask((sql) => sql.query<Body>(newest, [runId, ref, ref]))));
  }
  return rows;
}

/** Reads the rows of subjects by key, through one session. */
export class StoredRows implements Rows {
  readonly #sql: Session;

  constructor(session: Session) {
    this.#sql = session;
  }

  head(table: SubjectTable, id: string, lock?: "wait"): Answer<StoredHead | undefined> {
    const lookup = { table: HEADS[table], columns: HEAD_COLUMNS, keys: [[id]], lock };
    return after(
      this.#sql.find<{ version: number; head: string }>(lookup),
      ([row]): StoredHead | undefined => row && { version: row.version, head: decode(row.head) },
    );
  }

  tasks(runId: string, selection: TaskSelection): Answer<Task[]> {
    return after(this.#taskRows(runId, selection), (rows) => rows.map(({ body }) => decode<Task>(body)));
  }

  #taskRows(runId: string, selection: TaskSelection): Answer<Body[]> {
    const sql = this.#sql;
    if (selection === "all") return sql.query(TASKS_OF_RUN, [runId]);
    if (selection === "open") return sql.query(`${TASKS_OF_RUN} AND status IN ('SCHEDULED', 'IN_PROGRESS')`, [runId]);
    if ("latestOf" in selection) return drive(latestTasks(runId, selection.latestOf), sql);
    if ("changedSince" in selection)
      return sql.query(`${TASKS_OF_RUN} AND update_time >= ?`, [runId, selection.changedSince]);
    if ("seqs" in selection)
      return sql.find({ table: TASKS, columns: BODY, keys: selection.seqs.map((seq) => [runId, seq]) });
    return sql.query(`${TASKS_OF_RUN} AND seq >= ? AND seq < ?`, [runId, selection.from, selection.before]);
  }

  part(subjectId: string, key: string): Answer<unknown> {
    const lookup = { table: PARTS, columns: BODY, keys: [[subjectId, key]] };
    return after(this.#sql.find<Body>(lookup), ([row]) => row && decode(row.body));
  }

  events(ids: readonly string[]): Answer<EventRow[]> {
    const lookup = { table: EVENTS, columns: EVENT_COLUMNS, keys: ids.map((id) => [id]) };
    return after(this.#sql.find<Body & { namespace: string }>(lookup), (rows) =>
      rows.map(({ namespace, body }): EventRow => ({ namespace, record: decode(body) })),
    );
  }

  slots(namespace: string, schedule: string, from: number, to: number): Answer<SlotFate[]> {
    const rows = this.#sql.query<{ slot: number; outcome: SlotFate["outcome"]; status: RunStatus | null }>(
      `SELECT scheduled_time AS slot, outcome, (SELECT status FROM runs WHERE id = s.workflow_id) AS status FROM slots s
       WHERE namespace = ? AND schedule_name = ? AND scheduled_time BETWEEN ? AND ? ORDER BY scheduled_time, id`,
      [namespace, schedule, from, to],
    );
    return after(rows, (found) =>
      found.map(({ slot, outcome, status }): SlotFate => ({
        scheduledTime: slot,
        outcome,
        workflowStatus: status ?? undefined,
      })),
    );
  }

  firstParts(subjectId: string, prefix: string, limit: number): Answer<[key: string, value: unknown][]> {
    const rows = this.#sql.query<Body & { part_key: string }>(
      "SELECT part_key, body FROM parts WHERE subject_id = ? AND part_key >= ? AND part_key < ? ORDER BY part_key LIMIT ?",
      [subjectId, prefix, `${prefix}\u{10FFFF}`, limit],
    );
    return after(rows, (found) => found.map((row): [string, unknown] => [row.part_key, decode(row.body)]));
  }
}
