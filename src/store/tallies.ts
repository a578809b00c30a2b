/**
 * How many runs ended, by hour and status: in `tallies` for each workflow, and in `totals`, which stay far longer, for each
 * kind. They are counted as they commit, so a trend never reads history.
 */
import type { Changes } from "../engine/changes.ts";
import type { Overview } from "../model/overview.ts";
import type { Scope } from "../model/owner.ts";
import type { RunKind, RunStatus } from "../model/run.ts";
import type { Database, Row } from "./database.ts";

const HOUR = 3_600_000;
/** Nodes count in rows of their own, mostly, so that they do not wait for each other's locks. */
const WRITER = Math.floor(Math.random() * 64);

/** In the order of their keys, so that two nodes that do share rows cannot deadlock. */
export function tallyRows(steps: Iterable<Changes>, by: "name" | "kind"): Row[] {
  const rows = new Map<string, Row & { runs: number }>();
  for (const { endings } of steps) {
    for (const { namespace, group, [by]: what, status, endTime } of endings) {
      const hour = endTime - (endTime % HOUR);
      const key = [namespace, hour, group, what, status].join("\0");
      const row = rows.get(key);
      if (row) row.runs++;
      else
        rows.set(key, { namespace, ended_hour: hour, group_name: group, [by]: what, status, writer: WRITER, runs: 1 });
    }
  }
  return [...rows].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
}

const from = ({ groups }: Scope, table = "tallies"): string =>
  `FROM ${table} WHERE namespace = ? AND ended_hour >= ? ${groups ? `AND group_name IN (${["''", ...groups.map(() => "?")].join()})` : ""}`;
const FAILED = "sum(CASE WHEN status IN ('FAILED', 'TIMED_OUT') THEN runs ELSE 0 END)";

export interface HourTotal {
  hour: number;
  kind: RunKind;
  status: RunStatus;
  count: number;
}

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

  async byKind(scope: Scope, since: number): Promise<HourTotal[]> {
    const rows = await this.#database.search<HourTotal>(
      `SELECT ended_hour AS hour, kind, status, sum(runs) AS count ${from(scope, "totals")} GROUP BY ended_hour, kind, status`,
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
