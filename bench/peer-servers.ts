/** The peers' own servers, each on a new store and free loopback ports. */
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { locate } from "../test/support/database-server.ts";
import { freePort } from "../test/support/ports.ts";
import { Programs } from "../test/support/programs.ts";

const CONDUCTOR = "org.conductoross:conductor-server:3.32.3:jar:boot";
const CONDUCTOR_JAR = resolve("build/conductor-server-3.32.3-boot.jar");
const java = process.env.JAVA_HOME ? join(process.env.JAVA_HOME, "bin/java") : "java";

/** Each gives what is missing, if anything is. */
export const lacks = {
  packages(): string | undefined {
    const run = (...args: string[]): boolean => spawnSync("npm", args, { cwd: "bench/peers" }).status === 0;
    if (!existsSync("bench/peers/node_modules") && !run("ci")) return "npm ci failed in bench/peers";
    execFileSync("npx", ["tsc", "-p", "bench/peers"], { stdio: "inherit" });
    return undefined;
  },
  temporal: (): string | undefined => (locate("temporal") ? undefined : "temporal is not on the PATH"),
  redis: (): string | undefined => (locate("redis-server") ? undefined : "redis-server is not on the PATH"),
  conductor(): string | undefined {
    const [, version] = /version "(\d+)/.exec(String(spawnSync(java, ["-version"]).stderr)) ?? [];
    if (!(Number(version) >= 21)) return "it needs Java 21 or later in JAVA_HOME";
    if (!existsSync(CONDUCTOR_JAR))
      spawnSync("mvn", ["-B", "-q", "dependency:copy", `-Dartifact=${CONDUCTOR}`, "-DoutputDirectory=build"]);
    return existsSync(CONDUCTOR_JAR) ? undefined : `Maven could not fetch ${CONDUCTOR}`;
  },
};

type Program = Programs & { address: string };

async function start(address: string, program: string, args: string[], ready: RegExp): Promise<Program> {
  const server = Object.assign(new Programs(), { address });
  await server.launch(program, args, ready);
  return server;
}

export async function startTemporal(): Promise<Program> {
  const port = await freePort();
  const tuning = {
    "matching.numTaskqueueReadPartitions": 1,
    "matching.numTaskqueueWritePartitions": 1,
    "system.enableActivityEagerExecution": true,
    "history.transferProcessorMaxPollRPS": 1000,
    "history.timerProcessorMaxPollRPS": 1000,
    "history.visibilityProcessorMaxPollRPS": 1000,
  };
  const args = [
    ...`server start-dev --headless --ip 127.0.0.1 --port ${port} --db-filename temporal.db --log-level error`.split(
      " ",
    ),
    ...["journal_mode=wal", "synchronous=full"].flatMap((pragma) => ["--sqlite-pragma", pragma]),
    ...Object.entries(tuning).flatMap(([key, value]) => ["--dynamic-config-value", `${key}=${value}`]),
  ];
  return start(`127.0.0.1:${port}`, "temporal", args, /Server: /);
}

/** On SQLite, its default, unless a PostgreSQL database is given. */
export async function startConductor(postgres?: string): Promise<Program> {
  const port = await freePort();
  const { host, pathname, username } = new URL(postgres ?? "none:");
  const properties = {
    "server.address": "127.0.0.1",
    "server.port": port,
    "conductor.grpc-server.enabled": false,
    "conductor.integrations.ai.enabled": false,
    "agentspan.embedded": false,
    "conductor.scheduler.enabled": false,
    "conductor.metrics-prometheus.enabled": false,
    // Without its search index it does less than Downbeat, and is faster.
    "conductor.indexing.enabled": false,
    "conductor.indexing.type": "none",
    "logging.level.com.netflix.conductor": "ERROR",
    "logging.level.org.conductoross": "ERROR",
    "logging.level.com.netflix.conductor.Conductor": "INFO",
    ...(postgres && {
      "conductor.db.type": "postgres",
      "conductor.queue.type": "postgres",
      "spring.datasource.url": `jdbc:postgresql://${host}${pathname}`,
      "spring.datasource.username": username,
      "spring.datasource.hikari.maximum-pool-size": 20,
    }),
  };
  const args = [
    "-Xmx2g",
    "-jar",
    CONDUCTOR_JAR,
    ...Object.entries(properties).map(([key, value]) => `--${key}=${value}`),
  ];
  return start(`http://127.0.0.1:${port}`, java, args, /Started Conductor/);
}
