/** The weather example on Conductor's published clients: each registers it, runs its workers and starts two runs. */
import { execFile, spawnSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { member, useClosedServers } from "../support/access.ts";
import { lacks } from "../support/missing.ts";
import { useServers } from "../support/server.ts";

const HERE = import.meta.dirname;
const WORKFLOW = resolve(HERE, "../../examples/weather/workflow.json");
const CACHE = resolve(HERE, "../../node_modules/.cache/interop");
const JVMS = "/usr/lib/jvm";

const works = (command: string, ...args: string[]) => spawnSync(command, args).status === 0;

async function run(command: string, args: string[], keys: object = {}): Promise<string> {
  // A client would take its server and keys from the environment.
  const kept = Object.entries(process.env).filter(([name]) => !name.toUpperCase().startsWith("CONDUCTOR"));
  const env = { ...Object.fromEntries(kept), ...keys, no_proxy: "127.0.0.1" };
  try {
    return (await promisify(execFile)(command, args, { cwd: tmpdir(), env, timeout: 280_000 })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

/** Installed JDKs, oldest first: the current client needs 21 or later, and Spring Boot 2 prefers an old one. */
const jdks = [process.env.JAVA_HOME, ...(existsSync(JVMS) ? readdirSync(JVMS).map((name) => join(JVMS, name)) : [])]
  .filter((home) => home && existsSync(join(home, "bin/javac")))
  .map((home) => ({
    home,
    version: Number(/JAVA_VERSION="(\d+)/.exec(readFileSync(join(home, "release"), "utf8"))[1]),
  }))
  .toSorted((one, other) => one.version - other.version);
const jdk = (minimum: number) => jdks.find(({ version }) => version >= minimum)?.home;

let maven: Promise<string> | undefined;
async function java(client: string, minimum: number): Promise<string[]> {
  await (maven ??= run("mvn", ["--batch-mode", "--quiet", "--file", join(HERE, "pom.xml"), `-Dcache=${CACHE}`]));
  const classPath = readFileSync(join(CACHE, `${client}.classpath`), "utf8");
  const options = ["-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-XX:TieredStopAtLevel=1"];
  return [join(jdk(minimum), "bin/java"), ...options, "-cp", classPath, join(HERE, client, "Weather.java")];
}

async function python(): Promise<string[]> {
  const inVenv = join(CACHE, "venv/bin/python");
  if (!works(inVenv, "-m", "pip", "--version")) await run("python3", ["-m", "venv", "--clear", join(CACHE, "venv")]);
  await run(inVenv, ["-m", "pip", "install", "--quiet", "-r", join(HERE, "python/requirements.txt")]);
  return [inVenv, join(HERE, "python/weather.py")];
}

const hasMaven = works("mvn", "--version");
const lacksJava = (minimum: number) => lacks(hasMaven && jdk(minimum), `Maven and JDK ${minimum} or later (JAVA_HOME)`);
const lacksPython = lacks(works("python3", "-c", "import ensurepip"), "Python 3 with venv");

const clients = [
  { name: "conductor-client-spring 3.3.6 under Spring Boot", skip: lacksJava(11), prepare: () => java("spring", 11) },
  { name: "the current Java client", skip: lacksJava(21), prepare: () => java("java", 21) },
  { name: "conductor-python", skip: lacksPython, prepare: python },
  { name: "the JavaScript SDK", skip: false, prepare: async () => ["node", join(HERE, "javascript/weather.js")] },
];

const [startOpen, startClosed] = [useServers(), useClosedServers()];

/** The client gets a token of a group in another namespace. The old one's workers can send none, and come by address. */
async function behindLogin(client: string) {
  const root = await startClosed();
  await root.ok("PUT /namespaces/prod");
  const admin = root.as(root.token, "prod");
  await admin.ok("PUT /groups/weather", { tokenlessFrom: client.includes("3.3.6") ? ["127.0.0.1"] : [] });
  const server = await member(admin, "weather");
  return { server, keys: { CONDUCTOR_AUTH_KEY: "weather-EDITOR", CONDUCTOR_AUTH_SECRET: server.token } };
}

for (const { name, skip, prepare } of clients) {
  describe.skipIf(skip)(`${name}`, () => {
    test.each(["off", "on"])("warns about the hot city and not about the mild one, with log-in %s", async (login) => {
      const [command, ...args] = await prepare();
      const { server, keys } = login === "on" ? await behindLogin(name) : { server: await startOpen(), keys: {} };

      const printed = await run(command, [...args, `${server.url}/api`, WORKFLOW], keys);
      const runs = Array.from(printed.matchAll(/^RUN (.*)$/gm), ([, json]) => JSON.parse(json));

      expect(runs.map(({ found }) => found)).toEqual(["COMPLETED", "COMPLETED"]);
      expect(runs[0].output).toEqual({ temperature: 38, sent: "广州气温为38度" });
      expect({ sent: null, ...runs[1].output }).toEqual({ temperature: 18, sent: null });

      const { tasks } = await server.run(runs[0].id);
      expect(tasks).toMatchObject([
        { taskType: "queryWeather", status: "COMPLETED", pollCount: 1 },
        { taskType: "SWITCH", status: "COMPLETED" },
        { taskType: "sendMessage", status: "COMPLETED", pollCount: 1 },
      ]);
      expect(await server.ok(`GET /tasks/${tasks[2].taskId}/log`)).toMatchObject([{ log: "set sent" }]);
      const taskDefs = await server.ok("GET /metadata/taskdefs");
      expect(taskDefs.map((taskDef) => taskDef.name)).toEqual(["queryWeather", "sendMessage"]);
    });
  });
}
