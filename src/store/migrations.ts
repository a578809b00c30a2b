import { drive } from "../model/answer.ts";
import { DownbeatError } from "../model/errors.ts";
import { type Database, type Querying, type Vocabulary, ask } from "./database.ts";

type Migration = (words: Vocabulary) => string[];

const first: Migration = ({ key, text, integer, compact }) => {
  const owner = `namespace ${key} NOT NULL, group_name ${key} NOT NULL`;
  const heads = (name: string, searched = ""): string =>
    `CREATE TABLE ${name} (id ${key} PRIMARY KEY, ${owner}, version ${integer} NOT NULL, ${searched} head ${text} NOT NULL)`;
  const reservation = `reserved_until ${integer} NOT NULL DEFAULT 0`;
  return [
    heads(
      "runs",
      `name ${key} NOT NULL, status ${key} NOT NULL, correlation_id ${key}, start_time ${integer} NOT NULL,
       workflow_version ${integer} NOT NULL, parent_id ${key} NOT NULL, update_time ${integer} NOT NULL,
       end_time ${integer} NOT NULL,`,
    ),
    "CREATE INDEX runs_by_time ON runs (namespace, start_time)",
    "CREATE INDEX runs_by_status ON runs (namespace, status, start_time)",
    "CREATE INDEX runs_by_name ON runs (namespace, name, start_time)",
    "CREATE INDEX runs_by_correlation ON runs (namespace, correlation_id, start_time)",
    heads(
      "schedules",
      `name ${key} NOT NULL, workflow_name ${key} NOT NULL, paused ${integer} NOT NULL, wake_at ${integer} NOT NULL,`,
    ),
    "CREATE INDEX schedules_by_name ON schedules (namespace, name)",
    heads(
      "delayed_starts",
      `name ${key} NOT NULL, workflow_name ${key} NOT NULL, status ${key} NOT NULL, due_at ${integer} NOT NULL,`,
    ),
    "CREATE INDEX delayed_starts_by_time ON delayed_starts (namespace, due_at)",
    ...["gates", "idempotency_keys", "inboxes", "catalogs"].map((name) => heads(name)),

    `CREATE TABLE tasks (
       run_id ${key} NOT NULL, seq ${integer} NOT NULL, ${owner}, ref ${key} NOT NULL, task_type ${key} NOT NULL,
       task_def_name ${key} NOT NULL, status ${key} NOT NULL, start_time ${integer} NOT NULL,
       update_time ${integer} NOT NULL, end_time ${integer} NOT NULL, body ${text} NOT NULL,
       PRIMARY KEY (run_id, seq))`,
    "CREATE INDEX tasks_by_ref ON tasks (run_id, ref, seq)",
    `CREATE TABLE parts (
       subject_id ${key} NOT NULL, part_key ${key} NOT NULL, body ${text} NOT NULL, PRIMARY KEY (subject_id, part_key))`,
    `CREATE TABLE queue_entries (
       queue ${key} NOT NULL, place ${integer} NOT NULL, task_id ${key} NOT NULL, ${reservation},
       PRIMARY KEY (queue, place, task_id)) ${compact}`,
    `CREATE TABLE timers (
       subject_table ${key} NOT NULL, due_at ${integer} NOT NULL, subject_id ${key} NOT NULL, timer_key ${key} NOT NULL,
       ${reservation}, message ${text}, PRIMARY KEY (subject_table, due_at, subject_id, timer_key)) ${compact}`,
    `CREATE TABLE task_logs (
       run_id ${key} NOT NULL, seq ${integer} NOT NULL, line ${integer} NOT NULL, created_at ${integer} NOT NULL,
       body ${text} NOT NULL, PRIMARY KEY (run_id, seq, line)) ${compact}`,
    `CREATE TABLE snapshots (hash ${key} PRIMARY KEY, body ${text} NOT NULL)`,
    `CREATE TABLE slots (
       id ${key} PRIMARY KEY, ${owner}, schedule_name ${key} NOT NULL,
       workflow_name ${key} NOT NULL, workflow_id ${key}, state ${key} NOT NULL, outcome ${key} NOT NULL,
       origin ${key} NOT NULL, scheduled_time ${integer} NOT NULL, execution_time ${integer} NOT NULL, body ${text} NOT NULL)`,
    "CREATE INDEX slots_by_schedule ON slots (namespace, schedule_name, scheduled_time)",
    "CREATE INDEX slots_by_time ON slots (namespace, scheduled_time)",
    `CREATE TABLE definitions (
       ${owner}, kind ${key} NOT NULL, name ${key} NOT NULL, version ${integer} NOT NULL, body ${text} NOT NULL,
       PRIMARY KEY (namespace, kind, name, version))`,
    `CREATE TABLE polls (
       queue ${key} NOT NULL, worker_id ${key} NOT NULL, polled_at ${integer} NOT NULL,
       PRIMARY KEY (queue, worker_id)) ${compact}`,
    `CREATE TABLE tallies (
       ${owner}, ended_hour ${integer} NOT NULL, name ${key} NOT NULL, status ${key} NOT NULL,
       writer ${integer} NOT NULL, runs ${integer} NOT NULL,
       PRIMARY KEY (namespace, ended_hour, group_name, name, status, writer)) ${compact}`,
    `CREATE TABLE switches (name ${key} PRIMARY KEY, is_on ${integer} NOT NULL)`,
  ];
};

/** A migration that was released never changes. Its place in this list, from 1, is the version that it leads to. */
const MIGRATIONS: Migration[] = [first];

function* applyMissing(words: Vocabulary): Querying {
  yield* ask((sql) => sql.query(`CREATE TABLE IF NOT EXISTS migrations (version ${words.integer} PRIMARY KEY)`));
  const [row] = yield* ask((sql) =>
    sql.query<{ found: number | null }>("SELECT max(version) AS found FROM migrations"),
  );
  const found = row?.found ?? 0;
  if (found > MIGRATIONS.length) {
    const versions = `its schema is version ${found}, and this one knows versions up to ${MIGRATIONS.length}`;
    throw new DownbeatError(
      "WRONG_STATE",
      `The database was written by a newer Downbeat: ${versions}. Upgrade Downbeat`,
    );
  }
  for (const [index, migration] of [...MIGRATIONS.entries()].slice(found)) {
    for (const statement of migration(words)) yield* ask((sql) => sql.query(statement));
    yield* ask((sql) => sql.query("INSERT INTO migrations (version) VALUES (?)", [index + 1]));
  }
}

export async function migrate(database: Database): Promise<void> {
  await database.transaction("migrate", (session) => drive(applyMissing(database.words), session));
}
