/** A PostgreSQL of the test's own, from the system's binaries, on a free loopback port. */
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import pg from "pg";
import { newFolder } from "./folders.ts";
import { freePort } from "./ports.ts";

const DEBIAN = "/usr/lib/postgresql";
const NOBODY = 65_534;

export const postgresBinaries = [
  ...(existsSync(DEBIAN)
    ? readdirSync(DEBIAN)
        .map((version) => join(DEBIAN, version, "bin"))
        .reverse()
    : []),
  ...(process.env.PATH ?? "").split(delimiter),
].find((folder) => existsSync(join(folder, "initdb")));

export class Postgres {
  port = 0;
  #folder = newFolder();
  #process: ChildProcess | undefined;
  #databases = 0;
  // PostgreSQL refuses to run as root.
  #user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;

  static async start(): Promise<Postgres> {
    if (!postgresBinaries) throw new Error("PostgreSQL is not installed");
    const postgres = new Postgres();
    const { path } = postgres.#folder;
    if (postgres.#user) chownSync(path, NOBODY, NOBODY);
    const options = ["-D", path, "-U", "downbeat", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
    execFileSync(join(postgresBinaries, "initdb"), options, { ...postgres.#user, cwd: path });
    postgres.port = await freePort();
    await postgres.resume();
    return postgres;
  }

  async resume(): Promise<void> {
    const { path } = this.#folder;
    const options = ["-D", path, "-p", String(this.port), "-h", "127.0.0.1", "-k", "", "-N", "200"];
    options.push("-c", "shared_preload_libraries=pg_stat_statements");
    const child = spawn(join(postgresBinaries!, "postgres"), options, {
      ...this.#user,
      cwd: path,
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.#process = child;
    let output = "";
    await new Promise<void>((resolve, reject) => {
      child.stderr.on("data", (chunk) => {
        output = (output + chunk).slice(-2000);
        if (output.includes("ready to accept connections")) resolve();
      });
      child.once("exit", () => reject(new Error(`PostgreSQL did not start: ${output}`)));
    });
  }

  /** As in a crash: without a checkpoint, and cutting every connection. */
  async halt(): Promise<void> {
    const child = this.#process;
    this.#process = undefined;
    if (child?.kill("SIGQUIT")) await once(child, "exit");
  }

  async stop(): Promise<void> {
    await this.halt();
    this.#folder.remove();
  }

  async newDatabase(): Promise<string> {
    const name = `db${++this.#databases}`;
    const server = `postgres://downbeat@127.0.0.1:${this.port}`;
    await query(`${server}/postgres`, `CREATE DATABASE ${name}`);
    return `${server}/${name}`;
  }
}

export async function query(url: string, sql: string, values?: unknown[]): Promise<any[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(sql, values)).rows;
  } finally {
    await client.end();
  }
}
