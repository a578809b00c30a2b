/** Builds and starts the services that use Snail Job's published clients. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "../../support/ports.ts";
import { CACHE, environmentWith, jdk, run, works } from "../clients.ts";
import { onLoopback } from "../loopback.ts";

const HERE = import.meta.dirname;

export interface Settings {
  serverPort: number;
  port: number;
  token: string;
}
export type Launch = (settings: Settings) => { command: string[]; variables?: object };

/** `moved` names the packages that this release has elsewhere. */
export async function javaService(version: string, boot: string, moved: Record<string, string> = {}): Promise<Launch> {
  const folder = join(CACHE, `snail-job-${version}`);
  const [listing, source] = [join(folder, "classpath"), join(folder, "Shop.java")];
  mkdirSync(folder, { recursive: true });
  await run("mvn", [
    "--batch-mode",
    "--quiet",
    "--file",
    join(HERE, "pom.xml"),
    `-Dsnail.version=${version}`,
    `-Dboot.version=${boot}`,
    `-Dmdep.outputFile=${listing}`,
    "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath",
  ]);
  const text = readFileSync(join(HERE, "Shop.java"), "utf8");
  writeFileSync(
    source,
    Object.entries(moved).reduce((all, [from, to]) => all.replace(from, to), text),
  );
  const classPath = `${folder}:${readFileSync(listing, "utf8")}`;
  const options = ["-proc:none", "-parameters", "-encoding", "UTF-8"];
  await run(join(jdk(17), "bin/javac"), [...options, "-cp", classPath, "-d", folder, source]);

  return ({ serverPort, port, token }) => ({
    command: [
      join(jdk(17), "bin/java"),
      "-Dfile.encoding=UTF-8",
      "-XX:TieredStopAtLevel=1",
      "-cp",
      classPath,
      "shop.Shop",
      "--spring.main.web-application-type=none",
      // The keys of RuoYi-Vue-Plus's application-dev.yml.
      "--spring.profiles.active=dev",
      "--snail-job.namespace=${spring.profiles.active}",
      "--snail-job.enabled=true",
      "--snail-job.group=ruoyi_group",
      `--snail-job.token=${token}`,
      "--snail-job.server.host=127.0.0.1",
      `--snail-job.server.port=${serverPort}`,
      "--snail-job.host=127.0.0.1",
      `--snail-job.port=${port}`,
    ],
  });
}

export async function pythonService(): Promise<Launch> {
  const venv = join(CACHE, "snail-job-venv");
  const python = join(venv, "bin/python");
  if (!works(python, "-m", "pip", "--version")) await run("python3", ["-m", "venv", "--clear", venv]);
  await run(python, ["-m", "pip", "install", "--quiet", "-r", join(HERE, "requirements.txt")]);
  return ({ serverPort, port, token }) => ({
    command: [python, join(HERE, "shop.py")],
    variables: {
      SNAIL_SERVER_HOST: "127.0.0.1",
      SNAIL_SERVER_PORT: serverPort,
      SNAIL_HOST_IP: "127.0.0.1",
      SNAIL_HOST_PORT: port,
      SNAIL_NAMESPACE: "dev",
      SNAIL_GROUP_NAME: "ruoyi_group",
      SNAIL_TOKEN: token,
      SNAIL_LOG_REMOTE_INTERVAL: 1,
    },
  });
}

export class Service {
  port = 0;
  printed = "";
  kill = async () => {};

  get address(): string {
    return `127.0.0.1:${this.port}`;
  }

  async start(launch: Launch, serverPort: number, token: string): Promise<this> {
    this.port ||= await freePort();
    const { command, variables } = launch({ serverPort, port: this.port, token });
    const cwd = mkdtempSync(join(tmpdir(), "downbeat-snail-"));
    const env = environmentWith({ ...variables, ...(await onLoopback()) });
    const child = spawn(command[0], command.slice(1), { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
    const exited = once(child, "exit");
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text) => (this.printed += text));
    this.kill = async () => {
      child.kill("SIGKILL");
      await exited;
      rmSync(cwd, { recursive: true, force: true });
    };
    return this;
  }
}
