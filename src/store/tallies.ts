/** How many runs ended, by hour, workflow and status. They are counted as they commit, so a trend never reads history. */
import type { Changes } from "../engine/changes.ts";
import type { Overview } from "../model/overview.ts";
import type { Scope } from "../model/owner.ts";
import type { Database, Row } from "./database.ts";

const HOUR = 3_600_000;
/** Nodes count in rows of their own, mostly, so that they do not wait for each other's locks. */
const WRITER = Math.floor(Math.random() * 64);

/** In the order of their keys, so that two nodes that do share rows cannot deadlock. */
export function tallyRows(steps: Iterable<Changes>): Row[] {
  const rows = new Map<string, Row & { runs: number }>();
  for (const { endings } of steps) {
    for (const { namespace, group, name, status, endTime } of endings) {
      const hour = endTime - (endTime % HOUR);
      const key = [namespace, hour, group, name, status].join("\0");
      const row = rows.get(key);
      if (row) row.runs++;
      else rows.set(key, { namespace, ended_hour: hour, group_name: group, name, status, writer: WRITER, runs: 1 });
    }
  }
  return [...rows].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
}

const from = ({ groups }: Scope): string =>
  `FROM tallies WHERE namespace = ? AND ended_hour >= ? ${groups ? `AND group_name IN (${["''", ...groups.map(() => "?")].join()})` : ""}`;
const FAILED = "sum(CASE WHEN status IN ('FAILED', 'TIMED_OUT') THEN runs ELSE 0 END)";

export class Tallies {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async byHour(scope: Scope, since: number): Promise<Overview["outcomes"]> {
    const rows = await this.#database.search<Overview["outcomes"][number]>(
      `SELECT ended_hour AS hour, status, sum(runs) AS count ${from(scope)} GROUP BY ended_hour, status ORDER BY ended_hour, status`,
      [scope.namespace, since, ...(scope.groups ?? [])],
    );
    return rows.map((row) => ({ ...row, count: Number(row.count) }));
  }

  async failingMost(scope: Scope, since: number, limit: number): Promise<Overview["failing"]> {
    const rows = await this.#database.search<{ name: string; failed: number; ended: number }>(
      `SELECT name, ${FAILED} AS failed, sum(runs) AS ended ${from(scope)} GROUP BY name HAVING ${FAILED} > 0 ORDER BY failed DESC, name LIMIT ?`,
      [scope.namespace, since, ...(scope.groups ?? []), limit],
    );
    return rows.map((row) => ({ workflowName: row.name, failed: Number(row.failed), ended: Number(row.ended) }));
  }
}
