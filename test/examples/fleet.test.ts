/** Follows the READMEs of the fleet's examples, in a copy of the repository's root. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, readdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../support/api.ts";
import { newFolder } from "../support/folders.ts";
import { BIN } from "../support/server-process.ts";
import { useServer } from "../support/server.ts";

const server = useServer();

function example(name) {
  const folder = newFolder();
  const cwd = folder.path;
  onTestFinished(() => folder.remove());
  for (const path of [`examples/${name}`, "package.json"]) cpSync(path, join(cwd, path), { recursive: true });
  symlinkSync(resolve("dist"), join(cwd, "dist"));
  const env = { PATH: process.env.PATH, DOWNBEAT_URL: server.url, DOWNBEAT_PORT: "0" };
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

test("the sharded clean-up removes the old files", async () => {
  const { blocks, shell, launch, cwd } = example("clean-up");
  await shell(blocks[0]);
  const workers = await Promise.all([1, 2].map(() => launch(blocks[1], "Connected")));
  expect(await shell(blocks[2])).toMatch("Removed west/a.csv");
  expect(readdirSync(join(cwd, "data/exports"), { recursive: true }).filter((name) => name.includes(".csv"))).toEqual([
    "north/new.csv",
  ]);
  const [run] = (await server.client.jobs.runs("clean-up")).results;
  expect((await server.run(run!.workflowId)).output.results.map(({ removed }) => removed)).toEqual([1, 0, 2]);
  expect(await Promise.all(workers.map(({ stop }) => stop()))).toEqual([0, 0]);
});

test("the map-reduce counts words", async () => {
  const { blocks, shell, launch } = example("word-count");
  await launch(blocks[0], "Connected");
  await shell(blocks[1]);
  const [run] = (await server.client.jobs.runs("word-count")).results;
  expect((await server.run(run!.workflowId)).output).toEqual({
    counts: { to: 2, be: 3, or: 1, not: 1, let: 1, it: 1 },
  });
});

test("the shell jobs run on a server with a worker", async () => {
  const { blocks, shell, launch, cwd, env } = example("shell");
  const { printed, stop } = await launch(blocks[0], "Connected");
  env.DOWNBEAT_URL = /"url":"(.*?)"/.exec(printed)![1]!;
  expect(await shell(blocks[1])).toMatch(/Filesystem.*examples\/shell\/jobs\.yaml/s);
  expect(readdirSync(join(cwd, "data/archives"))).toEqual([expect.stringMatching(/\.tar\.gz$/)]);
  expect(await stop()).toBe(0);
});

test("the order callback is retried, and what never gets through is a dead letter", async () => {
  const { blocks, shell, launch } = example("order-callback");
  const { printed, stop } = await launch(blocks[0], "C3 ended");
  expect(printed).toBe(blocks[1]);
  expect(await shell(blocks[2])).toMatch("C3");
  expect(await stop()).toBe(0);
});
