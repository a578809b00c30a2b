import { join } from "node:path";
import { afterAll } from "vitest";
import { newFolder } from "./folders.ts";
import { lacks } from "./missing.ts";
import { Postgres, postgresBinaries } from "./postgres.ts";

export const lacksPostgres = (): boolean =>
  lacks(postgresBinaries, "PostgreSQL: install it, or put initdb on the PATH");

export type Dialect = "SQLite" | "PostgreSQL";

/** For `describe.each`. */
export const dialects = (): Dialect[] => (lacksPostgres() ? ["SQLite"] : ["SQLite", "PostgreSQL"]);

/** Call it once in a suite. It gives a function that makes an empty database, and returns its address. */
export function useDatabases(dialect: Dialect = "SQLite"): (() => Promise<string>) & { postgres(): Promise<Postgres> } {
  let folder: ReturnType<typeof newFolder> | undefined;
  let started: Promise<Postgres> | undefined;
  let files = 0;
  afterAll(async () => {
    await (await started)?.stop();
    folder?.remove();
  });
  const postgres = () => (started ??= Postgres.start());
  const create = async () =>
    dialect === "SQLite" ? join((folder ??= newFolder()).path, `${++files}.db`) : (await postgres()).newDatabase();
  return Object.assign(create, { postgres });
}
