/** Servers for tests: in the test's own process, or in one of their own that can be killed. */
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { type Server, type ServerOptions, startServer } from "../../src/server.ts";
import { Api } from "./api.ts";
import { type Dialect, useDatabases } from "./databases.ts";
import { ServerProcess } from "./server-process.ts";

export class TestServer extends Api {
  options: ServerOptions = {};
  #server: Server | undefined;

  /** Again after `close`, it opens the same database. */
  async open(options: ServerOptions = {}): Promise<this> {
    this.options = { port: 0, logLevel: "error", shutdownSeconds: 1, ...this.options, ...options };
    this.#server = await startServer(this.options);
    this.url = this.#server.url;
    return this;
  }

  async close(): Promise<void> {
    await this.#server?.close();
  }
}

/** One server for all the tests of a suite. */
export function useServer(options: ServerOptions = {}, dialect: Dialect = "SQLite"): TestServer {
  const newDatabase = useDatabases(dialect);
  const server = new TestServer();
  beforeAll(async () => {
    await server.open({ db: await newDatabase(), ...options });
  });
  afterAll(() => server.close());
  return server;
}

/** Call it once in a suite. It gives a function that starts a server for one test, by default on an empty database. */
export function useServers(dialect: Dialect = "SQLite"): (options?: ServerOptions) => Promise<TestServer> {
  const newDatabase = useDatabases(dialect);
  return async (options = {}) => {
    const server = new TestServer();
    onTestFinished(() => server.close());
    return server.open({ ...options, db: options.db ?? (await newDatabase()) });
  };
}

/** Runs `downbeat serve` with these arguments until the test ends. */
export async function spawnServer(
  args: string[],
  env: Record<string, string> = {},
): Promise<Api & { process: ServerProcess }> {
  const child = new ServerProcess(args, env);
  onTestFinished(async () => {
    await child.kill();
  });
  return Object.assign(new Api(), { url: await child.ready, process: child });
}
