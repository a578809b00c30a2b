import { type Answer, after } from "../model/answer.ts";
import { ADDRESSED } from "../model/queue.ts";
import type { Database } from "./database.ts";
import { POLLS, QUEUE_ENTRIES } from "./tables.ts";

/** The last time that a worker polled a queue. */
export interface Poll {
  queue: string;
  workerId: string;
  time: number;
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

  /** The queues with an address that are not empty. It reads one row of each. */
  async addressed(): Promise<string[]> {
    const queues: string[] = [];
    for (;;) {
      const [row] = await this.#database.query<{ queue: string }>(
        "SELECT queue FROM queue_entries WHERE queue > ? AND queue < ? ORDER BY queue LIMIT 1",
        [queues.at(-1) ?? ADDRESSED, `${ADDRESSED}\u{10FFFF}`],
      );
      if (!row) return queues;
      queues.push(row.queue);
    }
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
