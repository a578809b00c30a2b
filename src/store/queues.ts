import { PRIORITY_WEIGHT } from "../engine/run.ts";
import { type Answer, after } from "../model/answer.ts";
import { parseTaskId } from "../model/ids.ts";
import { ADDRESSED } from "../model/queue.ts";
import type { Database } from "./database.ts";
import { POLLS, QUEUE_ENTRIES } from "./tables.ts";

/** The last time that a worker polled a queue. */
export interface Poll {
  queue: string;
  workerId: string;
  time: number;
}

/** The task that is next in a queue. */
export interface Front {
  queue: string;
  runId: string;
  since: number;
}

export class StoredQueues {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** The ids of the tasks at the front of a queue. They stay in it until a claim has committed. */
  reserve(queue: string, limit: number, now: number): Answer<string[]> {
    const range = { table: QUEUE_ENTRIES, where: "queue = ?", parameters: [queue], limit };
    return after(this.#database.reserve<{ task_id: string }>(range, now), (rows) => rows.map((row) => row.task_id));
  }

  /** The sizes of the queues that are not empty, or of one. */
  async sizes(queue?: string): Promise<Map<string, number>> {
    const rows = await this.#database.search<{ queue: string; size: number }>(
      `SELECT queue, count(*) AS size FROM queue_entries ${queue ? "WHERE queue = ?" : ""} GROUP BY queue`,
      queue ? [queue] : [],
    );
    return new Map(rows.map((row) => [row.queue, row.size]));
  }

  async isLongerThan(queue: string, size: number): Promise<boolean> {
    const beyond = "SELECT 1 FROM queue_entries WHERE queue = ? LIMIT 1 OFFSET ?";
    return (await this.#database.search(beyond, [queue, size])).length > 0;
  }

  /** Of the queues that are not empty, and whose ids begin with a prefix. It reads one row of each. */
  async fronts(prefix = ""): Promise<Front[]> {
    const fronts: Front[] = [];
    for (;;) {
      const [row] = await this.#database.query<{ queue: string; place: number; task_id: string }>(
        "SELECT queue, place, task_id FROM queue_entries WHERE queue > ? AND queue < ? ORDER BY queue, place LIMIT 1",
        [fronts.at(-1)?.queue ?? prefix, `${prefix}\u{10FFFF}`],
      );
      if (!row) return fronts;
      const { runId = "" } = parseTaskId(row.task_id) ?? {};
      fronts.push({ queue: row.queue, runId, since: row.place % PRIORITY_WEIGHT });
    }
  }

  /** The queues with an address that are not empty. */
  async addressed(): Promise<string[]> {
    return (await this.fronts(ADDRESSED)).map(({ queue }) => queue);
  }

  async pollersOf(queue: string, since: number): Promise<string[]> {
    const rows = await this.#database.query<{ worker_id: string }>(
      "SELECT worker_id FROM polls WHERE queue = ? AND polled_at >= ?",
      [queue, since],
    );
    return rows.map((row) => row.worker_id);
  }

  lastPoll(queue: string): Answer<number> {
    const rows = this.#database.query<{ latest: number | null }>(
      "SELECT max(polled_at) AS latest FROM polls WHERE queue = ?",
      [queue],
    );
    return after(rows, ([row]) => row?.latest ?? 0);
  }

  async pollsSince(time: number): Promise<Poll[]> {
    const rows = await this.#database.query<{ queue: string; worker_id: string; polled_at: number }>(
      "SELECT queue, worker_id, polled_at FROM polls WHERE polled_at >= ?",
      [time],
    );
    return rows.map((row) => ({ queue: row.queue, workerId: row.worker_id, time: row.polled_at }));
  }

  async savePolls(polls: readonly Poll[]): Promise<void> {
    // In one order on every node, so that two of them cannot wait for each other.
    const rows = polls
      .toSorted((a, b) => (a.queue + a.workerId < b.queue + b.workerId ? -1 : 1))
      .map(({ queue, workerId, time }) => ({ queue, worker_id: workerId, polled_at: time }));
    await this.#database.transaction("write", (sql) => sql.write([{ verb: "put", table: POLLS, rows }]));
  }

  async forgetPollsBefore(time: number): Promise<void> {
    await this.#database.query("DELETE FROM polls WHERE polled_at < ?", [time]);
  }
}
