import pg from "pg";
import { type JsonObject, parseJson, toText } from "../../../model/json.ts";
import { ANSWER_MS, CONNECT_MS } from "../waiting.ts";
import type { Database } from "./database.ts";

// Any role may read these columns. Autovacuum has no user, and a prepared transaction has no process.
const TRANSACTIONS = `
  SELECT l.virtualtransaction AS id, bool_or(l.relation = $1::regclass AND l.mode = 'RowExclusiveLock') AS writes
  FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid
  WHERE l.pid IS NULL OR (l.pid <> pg_backend_pid() AND a.datname = current_database() AND a.usesysid IS NOT NULL)
  GROUP BY 1`;

export async function open(url: string): Promise<Database> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: CONNECT_MS }).on("error", () => {});
  try {
    await client.connect();
    await client.query(`SET default_transaction_read_only = on; SET statement_timeout = ${ANSWER_MS}`);
  } catch (error) {
    await client.end();
    throw error;
  }
  return {
    quote: (identifier) => pg.escapeIdentifier(identifier),
    placeholder: (position) => `$${position}`,
    asText: (column) => `${column}::text`,
    async rows(sql, parameters, limit) {
      // The extended protocol takes one statement only. The server's own JSON keeps every digit.
      const query = {
        text: `SELECT to_json(downbeat_row.*)::text AS json FROM (${sql}\n) downbeat_row LIMIT ${limit}`,
        values: parameters.map((value) => (value === null ? null : toText(value))),
        queryMode: "extended",
      };
      return (await client.query<{ json: string }>(query)).rows.map(({ json }) => parseJson(json) as JsonObject);
    },
    useUtc: () => client.query("SET TimeZone = 'UTC'; SET DateStyle = 'ISO'"),
    async transactions(table) {
      const { rows } = await client.query<{ id: string; writes: boolean | null }>(TRANSACTIONS, [table]);
      return new Map(rows.map(({ id, writes }) => [id, writes === true]));
    },
    close: () => client.end(),
  };
}
