/** Fetches Conductor's published clients, and gives the commands that run programs on them. */
import { execFile, spawnSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { lacks } from "../support/missing.ts";

const HERE = import.meta.dirname;
export const CACHE = resolve(HERE, "../../node_modules/.cache/interop");
const JVMS = "/usr/lib/jvm";

export const works = (command: string, ...args: string[]) => spawnSync(command, args).status === 0;

/** A client would take its server and keys from the environment. */
export function environmentWith(keys: object): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !name.toUpperCase().startsWith("CONDUCTOR"));
  return { ...Object.fromEntries(kept), ...keys, no_proxy: "127.0.0.1" };
}

export async function run(command: string, args: string[], keys: object = {}, timeout = 280_000): Promise<string> {
  const env = environmentWith(keys);
  try {
    return (await promisify(execFile)(command, args, { cwd: tmpdir(), env, timeout })).stdout;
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
export const jdk = (minimum: number) => jdks.find(({ version }) => version >= minimum)?.home;

let maven: Promise<string> | undefined;
export async function java(client: string, minimum: number, source = "Weather.java"): Promise<string[]> {
  await (maven ??= run("mvn", ["--batch-mode", "--quiet", "--file", join(HERE, "pom.xml"), `-Dcache=${CACHE}`]));
  const classPath = readFileSync(join(CACHE, `${client}.classpath`), "utf8");
  const options = ["-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-XX:TieredStopAtLevel=1"];
  return [join(jdk(minimum), "bin/java"), ...options, "-cp", classPath, join(HERE, client, source)];
}

export async function python(): Promise<string[]> {
  const inVenv = join(CACHE, "venv/bin/python");
  if (!works(inVenv, "-m", "pip", "--version")) await run("python3", ["-m", "venv", "--clear", join(CACHE, "venv")]);
  await run(inVenv, ["-m", "pip", "install", "--quiet", "-r", join(HERE, "python/requirements.txt")]);
  return [inVenv, join(HERE, "python/weather.py")];
}

const hasMaven = works("mvn", "--version");
export const lacksJava = (minimum: number) =>
  lacks(hasMaven && jdk(minimum), `Maven and JDK ${minimum} or later (JAVA_HOME)`);
export const lacksPython = () => lacks(works("python3", "-c", "import ensurepip"), "Python 3 with venv");
