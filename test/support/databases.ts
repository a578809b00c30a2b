import { join } from "node:path";
import { afterAll } from "vitest";
import type { DatabaseServer } from "./database-server.ts";
import { newFolder } from "./folders.ts";
import { MariaDb, mariadbd } from "./mariadb.ts";
import { lacks } from "./missing.ts";
import { Postgres, initdb } from "./postgres.ts";

export type Dialect = "SQLite" | "PostgreSQL" | "MariaDB";

export const lacksPostgres = (): boolean => lacks(initdb, "PostgreSQL: install it, or put initdb on the PATH");

/** For `describe.each`: those that several nodes can share. */
export function sharedDialects(): Dialect[] {
  const lacksMariaDb = lacks(mariadbd, "MariaDB: install it, or put mariadbd on the PATH");
  return [...(lacksPostgres() ? [] : ["PostgreSQL" as const]), ...(lacksMariaDb ? [] : ["MariaDB" as const])];
}

export const dialects = (): Dialect[] => ["SQLite", ...sharedDialects()];

export interface Databases {
  /** Makes an empty database, and gives its address. */
  (): Promise<string>;
  server(): Promise<DatabaseServer>;
}

/** Call it once in a suite. */
export function useDatabases(dialect: Dialect = "SQLite"): Databases {
  let folder: ReturnType<typeof newFolder> | undefined;
  let started: Promise<DatabaseServer> | undefined;
  let files = 0;
  afterAll(async () => {
    await (await started)?.stop();
    folder?.remove();
  });
  const server = () => (started ??= dialect === "MariaDB" ? MariaDb.start() : Postgres.start());
  const create = async () =>
    dialect === "SQLite" ? join((folder ??= newFolder()).path, `${++files}.db`) : (await server()).newDatabase();
  return Object.assign(create, { server });
}
