import type { Holding } from "../engine/changes.ts";
import type { Fleet } from "../engine/needs.ts";
import type { SessionHead } from "../engine/sessions.ts";
import { type Answer, after, drive } from "../model/answer.ts";
import { type Scope, isWithin } from "../model/owner.ts";
import { effectQueueId } from "../model/queue.ts";
import type { Fenced } from "../model/worker-protocol.ts";
import { type Database, type Querying, ask } from "./database.ts";
import { decode } from "./encoding.ts";

/** A node with sessions shows that it lives by polling this queue. */
export const HEARTBEATS = effectQueueId("FLEET");

const QUEUES_IN_QUERY = 100;
const HOLDING = "h.session_id, h.task_id, h.fence";

interface HoldingRow {
  session_id: string;
  task_id: string;
  fence: number;
}

const holdingOf = (row: HoldingRow): Holding => ({ session: row.session_id, taskId: row.task_id, fence: row.fence });

export type SessionState = Pick<SessionHead, "id" | "status" | "connection">;

/** Reads workers' sessions. They are written by steps. One that has ended has no node. */
export class StoredFleet implements Fleet {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  sessions(scope: Scope): Answer<SessionHead[]> {
    const rows = this.#database.query<{ head: string }>(
      "SELECT head FROM sessions WHERE node > '' AND namespace = ? ORDER BY name, id",
      [scope.namespace],
    );
    return after(rows, (found) =>
      found.map(({ head }) => decode<SessionHead>(head)).filter((one) => isWithin(scope, one)),
    );
  }

  tasksOf(session: string, queues: readonly string[]): Answer<Fenced[]> {
    return drive(tasksOf(session, queues), this.#database);
  }

  /** How many tasks each session holds. */
  async loads(): Promise<Map<string, number>> {
    const rows = await this.#database.search<{ session_id: string; held: number }>(
      "SELECT session_id, count(*) AS held FROM holdings GROUP BY session_id",
      [],
    );
    return new Map(rows.map((row) => [row.session_id, row.held]));
  }

  async ofNode(node: string): Promise<SessionState[]> {
    const rows = await this.#database.query<Omit<SessionState, "connection"> & { connection_id: string }>(
      "SELECT id, status, connection_id FROM sessions WHERE node = ?",
      [node],
    );
    return rows.map(({ id, status, connection_id: connection }) => ({ id, status, connection }));
  }

  async holdingsOfNode(node: string): Promise<Holding[]> {
    const rows = await this.#database.query<HoldingRow>(
      `SELECT ${HOLDING} FROM holdings h JOIN sessions s ON s.id = h.session_id WHERE s.node = ?`,
      [node],
    );
    return rows.map(holdingOf);
  }

  /** The nodes that have sessions, and no heartbeat since a time. */
  async silentNodes(since: number): Promise<string[]> {
    const rows = await this.#database.query<{ node: string }>(
      `SELECT n.node FROM (SELECT DISTINCT node FROM sessions WHERE node > '') AS n
       WHERE NOT EXISTS (SELECT 1 FROM polls WHERE queue = ? AND worker_id = n.node AND polled_at >= ?)`,
      [HEARTBEATS, since],
    );
    return rows.map(({ node }) => node);
  }
}

function* tasksOf(session: string, queues: readonly string[]): Querying<Fenced[]> {
  const rows = yield* ask((sql) =>
    sql.query<HoldingRow>(`SELECT ${HOLDING} FROM holdings h WHERE h.session_id = ?`, [session]),
  );
  const tasks: Fenced[] = rows.map(holdingOf);
  for (let first = 0; first < queues.length; first += QUEUES_IN_QUERY) {
    const some = queues.slice(first, first + QUEUES_IN_QUERY);
    const select = `SELECT task_id FROM queue_entries WHERE queue IN (${some.map(() => "?").join()})`;
    for (const row of yield* ask((sql) => sql.query<{ task_id: string }>(select, some)))
      tasks.push({ taskId: row.task_id, fence: 0 });
  }
  return tasks;
}
