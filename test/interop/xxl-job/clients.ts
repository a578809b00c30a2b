/** Fetches XXL-JOB's published executors, and gives the commands that run our handlers on them. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE, jdk, run } from "../clients.ts";

const HERE = import.meta.dirname;

export async function javaExecutor(version: string): Promise<string[]> {
  const file = join(CACHE, `xxl-job-${version}.classpath`);
  const versions = [`-Dclient=${version}`, `-Dspring=${version.startsWith("2.") ? "5.3.39" : "6.2.11"}`];
  await run("mvn", [
    "--batch-mode",
    "--quiet",
    "--file",
    join(HERE, "pom.xml"),
    ...versions,
    `-Dmdep.outputFile=${file}`,
  ]);
  const options = ["-Dfile.encoding=UTF-8", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
  const loopback = ["-Djava.net.preferIPv4Stack=true", "--add-opens=java.base/java.net=ALL-UNNAMED"];
  const program = ["-cp", readFileSync(file, "utf8"), join(HERE, "Executor.java")];
  return [join(jdk(17), "bin/java"), ...options, ...loopback, ...program];
}

export async function pythonExecutor(): Promise<string[]> {
  const venv = join(CACHE, "xxl-job-venv");
  if (!existsSync(join(venv, "bin/pip"))) await run("python3", ["-m", "venv", "--clear", venv]);
  await run(join(venv, "bin/pip"), ["install", "--quiet", "-r", join(HERE, "requirements.txt")]);
  return [join(venv, "bin/python"), join(HERE, "executor.py")];
}
