/** Writes many steps in one transaction. A step whose subjects have moved on, or are busy, is left out. */
import type { Changes, HeadChange, SubjectTable } from "../engine/changes.ts";
import type { Plan } from "../engine/plan.ts";
import { namesIn } from "../engine/subject.ts";
import { stringifyJson } from "../model/json.ts";
import { type Querying, type Row, type Table, type Write, ask } from "./database.ts";
import { SEARCHED } from "./encoding.ts";
import type { StepRows } from "./step-rows.ts";
import { HEADS, PARTS, SNAPSHOTS, TALLIES, TASKS, TASK_LOGS, TOTALS } from "./tables.ts";
import { tallyRows } from "./tallies.ts";

const NO_COLUMNS: readonly string[] = [];

const isSameList = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((item, index) => item === b[index]);

/** Rows gathered by what is done with them. */
class Writes {
  readonly #byTable = new Map<Table, Required<Write>[]>();

  /** Rows of one table that leave out different columns are different writes. */
  of(verb: Write["verb"], table: Table, without = NO_COLUMNS): Row[] {
    let writes = this.#byTable.get(table);
    if (!writes) this.#byTable.set(table, (writes = []));
    for (const write of writes) if (write.verb === verb && isSameList(write.without, without)) return write.rows;
    const rows: Row[] = [];
    writes.push({ verb, table, rows, without });
    return rows;
  }

  /** Always in the same order, so that few distinct statements come of them. */
  all(): Write[] {
    const nameOf = ({ table, verb, without }: Required<Write>): string => table.name + verb + without.join();
    return [...this.#byTable.values()].flat().sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
  }
}

/** The heads that steps expect to find, which are locked, and those that they expect not to. */
type StoredHeads = Record<"present" | "absent", Map<string, Row>>;

function* lockHeads(steps: readonly Changes[]): Querying<StoredHeads> {
  const wanted = { present: new Map<SubjectTable, string[][]>(), absent: new Map<SubjectTable, string[][]>() };
  for (const { heads } of steps) {
    for (const { table, id, expected, action } of heads) {
      // A new run has a new id. Should it not, its insert collides.
      if (table === "runs" && expected === 0 && action === "saved") continue;
      const tables = expected === 0 ? wanted.absent : wanted.present;
      if (!tables.get(table)?.push([id])) tables.set(table, [[id]]);
    }
  }
  const stored: StoredHeads = { present: new Map(), absent: new Map() };
  for (const side of ["present", "absent"] as const) {
    // A row that is skipped reads as absent, so absence is checked without a lock.
    const lock = side === "present" ? "skip" : undefined;
    for (const [table, keys] of wanted[side]) {
      const columns = ["version", ...(SEARCHED[table]?.indexed ?? [])];
      for (const row of yield* ask((sql) => sql.find({ table: HEADS[table], columns, keys, lock })))
        stored[side].set(row.id as string, row);
    }
  }
  return stored;
}

function storedRow(stored: StoredHeads, { id, expected }: HeadChange): Row | undefined {
  return (expected === 0 ? stored.absent : stored.present).get(id);
}

function writeHead(writes: Writes, change: HeadChange, row: Row | undefined, stored: Row | undefined): void {
  const table = HEADS[change.table];
  if (!change.head || !row) return void writes.of("remove", table).push({ id: change.id });
  if (stored && !change.isCleared) {
    const unchanged = SEARCHED[change.table]?.indexed.filter((column) => row[column] === stored[column]);
    writes.of("update", table, unchanged).push(row);
  } else {
    row.namespace = change.head.namespace;
    row.group_name = change.head.group;
    writes.of(stored ? "update" : "insert", table).push(row);
  }
}

const SLOTS_OF_SCHEDULE = "namespace = ? AND schedule_name = ?";

/** Removes the rows that belonged to subjects that are gone. */
function* clear(heads: readonly HeadChange[]): Querying {
  if (heads.length === 0) return;
  const writes = new Writes();
  for (const { table, id } of heads) {
    writes.of("remove", PARTS).push({ subject_id: id });
    if (table === "runs") for (const own of [TASKS, TASK_LOGS]) writes.of("remove", own).push({ run_id: id });
    if (table === "schedules")
      yield* ask((sql) => sql.query(`DELETE FROM slots WHERE ${SLOTS_OF_SCHEDULE}`, namesIn(id)));
  }
  yield* ask((sql) => sql.write(writes.all()));
}

function* trimSlots(scheduleId: string, kept: number): Querying {
  const newest = `SELECT id FROM slots WHERE ${SLOTS_OF_SCHEDULE} ORDER BY scheduled_time DESC, id DESC LIMIT ?`;
  const statement = `DELETE FROM slots WHERE ${SLOTS_OF_SCHEDULE} AND id NOT IN (SELECT id FROM (${newest}) AS newest)`;
  yield* ask((sql) => sql.query(statement, [...namesIn(scheduleId), ...namesIn(scheduleId), kept]));
}

/** What the store remembers, to spare a commit work. */
export interface Known {
  isStored(plan: Plan): boolean;
  rowsOf(changes: Changes): StepRows;
}

/** Returns the steps that it has written. */
export function* commit(steps: readonly Changes[], known: Known): Querying<Set<Changes>> {
  const stored = yield* lockHeads(steps);
  const taken = new Set<string>();
  const isCurrent = (head: HeadChange): boolean =>
    !taken.has(head.id) && (storedRow(stored, head)?.version ?? 0) === head.expected;

  const written = new Set<Changes>();
  const writes = new Writes();
  const plans = new Map<string, Plan>();
  const cleared: HeadChange[] = [];
  for (const changes of steps) {
    if (!changes.heads.every(isCurrent)) continue;
    written.add(changes);
    const { heads, others } = known.rowsOf(changes);
    for (const [index, head] of changes.heads.entries()) {
      if (head.action === "checked") continue;
      taken.add(head.id);
      writeHead(writes, head, heads[index], storedRow(stored, head));
      if (head.isCleared) cleared.push(head);
    }
    for (const { verb, table, row } of others) writes.of(verb, table).push(row);
    for (const plan of changes.snapshots) if (!known.isStored(plan)) plans.set(plan.hash, plan);
  }
  for (const [hash, plan] of plans) {
    writes.of("insertIfAbsent", SNAPSHOTS).push({ hash, body: stringifyJson(plan.definition) });
  }

  for (const row of tallyRows(written, "name")) writes.of("add", TALLIES).push(row);
  for (const row of tallyRows(written, "kind")) writes.of("add", TOTALS).push(row);

  yield* clear(cleared);
  yield* ask((sql) => sql.write(writes.all()));
  for (const changes of written) for (const [scheduleId, kept] of changes.slotsKept) yield* trimSlots(scheduleId, kept);
  return written;
}
