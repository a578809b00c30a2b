/** A read-only connection to a database of the user's. */
import type { Json, JsonObject } from "../../../model/json.ts";

export interface Database {
  quote(identifier: string): string;
  /** The placeholder of a parameter, counted from 1. */
  placeholder(position: number): string;
  asText(column: string): string;
  /** At most `limit` rows. */
  rows(sql: string, parameters: Json[], limit: number): Promise<JsonObject[]>;
  /** Makes the text of a time the same whatever the server's zone is. */
  useUtc(): Promise<unknown>;
  /** Where open transactions can be listed: each one's id, and whether it writes to this table. */
  transactions?(table: string): Promise<Map<string, boolean>>;
  /** Where they cannot, their rows can be seen. */
  uncommittedRows?: Database["rows"];
  close(): Promise<unknown>;
}

export async function openDatabase(url: string): Promise<Database> {
  return (url.startsWith("postgres") ? await import("./postgres.ts") : await import("./mysql.ts")).open(url);
}
