/** The one way to the database. Its methods are whole operations, and there is no SQL outside this folder. */
import type { Changes, LogRow, StoredHead, SubjectTable } from "../engine/changes.ts";
import type { Rows } from "../engine/needs.ts";
import type { Plan } from "../engine/plan.ts";
import { type Answer, drive } from "../model/answer.ts";
import { DownbeatError } from "../model/errors.ts";
import { type TaskAddress, taskIdOf } from "../model/ids.ts";
import type { TaskLog } from "../model/run.ts";
import { type Known, commit } from "./commit.ts";
import { isHalfCopied } from "./copy.ts";
import { Collision, type Database, type Session } from "./database.ts";
import { StoredDefinitions } from "./definitions.ts";
import { decode } from "./encoding.ts";
import { StoredEvents } from "./events.ts";
import { Expiry } from "./expiry.ts";
import { StoredFleet } from "./fleet.ts";
import { openDatabase } from "./opening.ts";
import { StoredQueues } from "./queues.ts";
import { StoredRows } from "./rows.ts";
import { Searches } from "./searches.ts";
import { type StepRows, rowsOf } from "./step-rows.ts";
import { Tallies } from "./tallies.ts";
import { StoredTimers } from "./timers.ts";

export class Store {
  readonly database: Pick<Database, "isShared" | "now" | "hint" | "onHint" | "hintFault" | "close">;
  readonly rows: Rows;
  readonly definitions: StoredDefinitions;
  readonly queues: StoredQueues;
  readonly events: StoredEvents;
  readonly fleet: StoredFleet;
  readonly timers: StoredTimers;
  readonly searches: Searches;
  readonly tallies: Tallies;
  readonly expiry: Expiry;
  readonly #database: Database;
  readonly #storedPlans = new WeakSet<Plan>();
  readonly #encoded = new WeakMap<Changes, StepRows>();
  readonly #known: Known = {
    isStored: (plan) => this.#storedPlans.has(plan),
    rowsOf: (changes) => this.#encoded.get(changes) ?? rowsOf(changes),
  };

  private constructor(database: Database) {
    this.database = this.#database = database;
    this.rows = new StoredRows(database);
    this.definitions = new StoredDefinitions(database);
    this.queues = new StoredQueues(database);
    this.events = new StoredEvents(database);
    this.fleet = new StoredFleet(database);
    this.timers = new StoredTimers(database);
    this.searches = new Searches(database);
    this.expiry = new Expiry(database);
    this.tallies = new Tallies(database);
  }

  /** `address` is the path of a SQLite file, or a database's URL. */
  static async open(address: string): Promise<Store> {
    const database = await openDatabase(address);
    if (await isHalfCopied(database)) {
      await database.close();
      throw new DownbeatError("WRONG_STATE", "A copy into this database did not finish; run downbeat db copy again");
    }
    return new Store(database);
  }

  /** Makes a step's rows now, so that its commit need not. */
  encodeAhead(changes: Changes): void {
    this.#encoded.set(changes, rowsOf(changes));
  }

  /** Commits these steps together, and returns those that were written. The others were stale, or found a subject busy. */
  commit(steps: readonly Changes[]): Promise<Set<Changes>> {
    return this.#commit("write", (session) => this.#write(session, steps));
  }

  /** Decides a step while no other node can change its subject, and commits it. Returns whether it was written. */
  async commitUnderLock(
    table: SubjectTable,
    id: string,
    decide: (stored: StoredHead | undefined) => Promise<Changes | undefined>,
  ): Promise<boolean> {
    const written = await this.#commit("hold", async (session) => {
      const changes = await decide(await new StoredRows(session).head(table, id, "wait"));
      return this.#write(session, changes ? [changes] : []);
    });
    return written.size > 0;
  }

  #write(session: Session, steps: readonly Changes[]): Answer<Set<Changes>> {
    return drive(commit(steps, this.#known), session);
  }

  async #commit(mode: "write" | "hold", work: (session: Session) => Answer<Set<Changes>>): Promise<Set<Changes>> {
    try {
      const written = await this.#database.transaction(mode, work);
      for (const changes of written) for (const plan of changes.snapshots) this.#storedPlans.add(plan);
      return written;
    } catch (error) {
      if (error instanceof Collision) return new Set();
      throw error;
    }
  }

  /** Reads rows as they all were at one moment. */
  atOneMoment<T>(read: (rows: Rows) => Answer<T>): Answer<T> {
    return this.#database.transaction("read", (session) => read(new StoredRows(session)));
  }

  async logs({ runId, seq }: TaskAddress): Promise<TaskLog[]> {
    const rows = await this.#database.query<{ created_at: number; body: string }>(
      "SELECT created_at, body FROM task_logs WHERE run_id = ? AND seq = ? ORDER BY line",
      [runId, seq],
    );
    const taskId = taskIdOf(runId, seq);
    return rows.map((row) => ({ taskId, log: decode<string>(row.body), createdTime: row.created_at }));
  }

  /** The lines of all a run's tasks, in the order of their arrival. */
  async logsOfRun(runId: string, after: number, limit: number): Promise<LogRow[]> {
    const rows = await this.#database.search<{
      seq: number;
      line: number;
      place: number;
      created_at: number;
      body: string;
    }>(
      "SELECT seq, line, place, created_at, body FROM task_logs WHERE run_id = ? AND place > ? ORDER BY place LIMIT ?",
      [runId, after, limit],
    );
    return rows.map(({ created_at: time, body, ...row }) => ({ runId, time, text: decode<string>(body), ...row }));
  }
}
