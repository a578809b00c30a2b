/**
 * New or changed rows. They are read in the order of (changed, id), and only as far as no open transaction can still
 * put a row before them. So the cursor is just the last row's place, and no row is read twice.
 */
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { type JsonObject, stringifyJson, toText } from "../../../model/json.ts";
import { BATCH_EVENTS, type Incoming, type Reading } from "../feed.ts";
import { eventFromBytes } from "../incoming.ts";
import type { TableTarget } from "../names.ts";
import { bounded, using } from "../waiting.ts";
import { type Database, openDatabase } from "./database.ts";

const RECHECK_MS = 250;
const ALIASES = ["downbeat_place_0", "downbeat_place_1"];

/** The ordering columns as the database writes them, which loses no digit. Empty before the first row. */
type Place = string[];

const placeOf = (row: JsonObject = {}): Place =>
  ALIASES.filter((alias) => alias in row).map((alias) => toText(row[alias]));

function eventFrom(row: JsonObject): Incoming {
  const place = placeOf(row);
  const columns = Object.fromEntries(Object.entries(row).filter(([name]) => !ALIASES.includes(name)));
  return eventFromBytes({ id: place.toReversed().join("@"), key: place.at(-1) }, Buffer.from(stringifyJson(columns)));
}

class Table {
  readonly #database: Database;
  readonly #signal: AbortSignal;
  readonly #name: string;
  readonly #columns: string[];

  constructor(database: Database, { table, changed, id }: TableTarget, signal: AbortSignal) {
    this.#database = database;
    this.#signal = signal;
    this.#name = table.map((part) => database.quote(part)).join(".");
    this.#columns = [...(changed ? [changed] : []), id].map((column) => `t.${database.quote(column)}`);
  }

  #select(what: "rows" | "places" | "last", after: Place, upTo: Place): Parameters<Database["rows"]> {
    const values: string[] = [];
    const [first, second] = this.#columns;
    const bind = (value: string): string => this.#database.placeholder(values.push(value));
    // Spelt out, as MySQL uses no index to compare tuples.
    const beyond = ([major = "", minor]: Place, strict: "<" | ">", last: string): string =>
      minor === undefined
        ? `${first} ${last} ${bind(major)}`
        : `${first} ${strict}= ${bind(major)} AND (${first} ${strict} ${bind(major)} OR ${second} ${last} ${bind(minor)})`;
    const tests = this.#columns.map((column) => `${column} IS NOT NULL`);
    if (after.length > 0) tests.push(beyond(after, ">", ">"));
    if (upTo.length > 0) tests.push(beyond(upTo, "<", "<="));
    const places = this.#columns.map((column, index) => `${this.#database.asText(column)} AS ${ALIASES[index]}`);
    const [direction, limit] = what === "last" ? ["DESC", 1] : ["ASC", BATCH_EVENTS];
    const sql = `SELECT ${what === "rows" ? "t.*, " : ""}${places.join(", ")} FROM ${this.#name} t
      WHERE ${tests.join(" AND ")} ORDER BY ${this.#columns.map((column) => `${column} ${direction}`).join(", ")} LIMIT ${limit}`;
    return [sql, values, limit];
  }

  /** Empty if no row comes after that place. */
  async lastAfter(place: Place): Promise<Place> {
    return placeOf((await bounded(this.#database.rows(...this.#select("last", place, [])), this.#signal))[0]);
  }

  /** Waits for the transactions that are open now: to their end if they write to the table, and otherwise for a time. */
  async outlastTransactions(lateMs: number): Promise<void> {
    const list = async (): Promise<Map<string, boolean>> =>
      bounded(this.#database.transactions?.(this.#name) ?? Promise.resolve(new Map()), this.#signal);
    const until = performance.now() + lateMs;
    const awaited = await list();
    const holdsUp = ([id, writes]: [string, boolean]): boolean =>
      awaited.has(id) && (writes || performance.now() < until);
    for (let open = awaited; [...open].some(holdsUp); open = await list())
      await setTimeout(RECHECK_MS, undefined, { signal: this.#signal });
  }

  /** The next rows, short of any that is not committed yet. None once there are no more. */
  async page(after: Place, upTo: Place): Promise<JsonObject[]> {
    for (;;) {
      const looking = this.#database.uncommittedRows?.(...this.#select("places", after, upTo));
      const written = looking && (await bounded(looking, this.#signal));
      const rows = await bounded(this.#database.rows(...this.#select("rows", after, upTo)), this.#signal);
      if (!written) return rows;
      const differs = rows.findIndex((row, index) => !isDeepStrictEqual(placeOf(row), placeOf(written[index])));
      if (differs !== 0) return differs < 0 ? rows : rows.slice(0, differs);
      await setTimeout(RECHECK_MS, undefined, { signal: this.#signal });
    }
  }
}

export function read(url: string, target: TableTarget, reading: Reading): Promise<void> {
  const { signal } = reading;
  return using(openDatabase(url), signal, async (database) => {
    await bounded(database.useUtc(), signal);
    const table = new Table(database, target, signal);
    let place = (reading.cursor ?? []) as Place;
    let last = await table.lastAfter(place);
    if (reading.cursor === undefined && target.start === "latest") {
      [place, last] = [last, []];
      await reading.deliver([], place);
    }
    reading.onReady();
    for (; ; last = await table.lastAfter(place)) {
      await setTimeout((last.length > 0 ? target.settleSeconds : target.intervalSeconds) * 1000, undefined, { signal });
      if (last.length === 0) continue;
      await table.outlastTransactions(target.lateSeconds * 1000);
      for (let rows = await table.page(place, last); rows.length > 0; rows = await table.page(place, last)) {
        const next = placeOf(rows.at(-1));
        if (isDeepStrictEqual(next, place))
          throw new Error("its id and changed columns must be integers, text or times");
        place = next;
        await reading.deliver(rows.map(eventFrom), place);
      }
    }
  });
}
