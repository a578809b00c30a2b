/** An example in a copy of the repository's root, with the code blocks of its README. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";
import { eventually } from "../support/api.ts";
import { newFolder } from "../support/folders.ts";
import { BIN } from "../support/server-process.ts";

export function example(name, url = "") {
  const folder = newFolder();
  const cwd = folder.path;
  onTestFinished(() => folder.remove());
  for (const path of [`examples/${name}`, "package.json"]) cpSync(path, join(cwd, path), { recursive: true });
  for (const path of ["dist", "node_modules"]) symlinkSync(resolve(path), join(cwd, path));
  const env = { PATH: process.env.PATH, DOWNBEAT_URL: url, DOWNBEAT_PORT: "0" };
  const blocks = readFileSync(`examples/${name}/README.md`, "utf8").matchAll(/```\w+\n(.*?)```/gs);
  return {
    cwd,
    env,
    blocks: Array.from(blocks, ([, block]) =>
      block!.replaceAll("npx downbeat", `node '${BIN}'`).replace("npm start --", `node '${BIN}' serve`),
    ),
    shell: async (script) => {
      const { stdout, stderr } = await promisify(execFile)("sh", ["-ec", script], { cwd, env });
      return stdout + stderr;
    },
    launch: async (line, ready) => {
      const child = spawn("sh", ["-c", `exec ${line}`], { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
      const exited = once(child, "exit");
      onTestFinished(() => void child.kill("SIGKILL"));
      let printed = "";
      child.stdout.setEncoding("utf8").on("data", (text) => (printed += text));
      await eventually(() => expect(printed).toMatch(ready));
      return { printed, stop: async () => (child.kill(), (await exited)[0]) };
    },
  };
}
