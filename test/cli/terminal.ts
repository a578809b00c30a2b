/** Runs the built CLI as a user does: a process in a folder of its own, with a server named in its environment. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { parseJson } from "../../src/model/json.ts";
import { newFolder } from "../support/folders.ts";
import { BIN } from "../support/server-process.ts";

// A test starts up to ten processes, one after another.
vi.setConfig({ testTimeout: 180_000 });

/** Splits at spaces outside single quotes. */
const wordsOf = (line) => Array.from(line.matchAll(/'([^']*)'|\S+/g), ([word, quoted]) => quoted ?? word);

export function terminal(url, files = {}) {
  const folder = newFolder();
  const cwd = folder.path;
  onTestFinished(() => folder.remove());
  const write = (name, content) => {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content);
  };
  for (const [name, content] of Object.entries(files)) write(name, content);

  function start(line, { stdin = "", env = {} } = {}) {
    const child = spawn(process.execPath, [BIN, ...wordsOf(line)], {
      cwd,
      env: { TZ: "Asia/Shanghai", DOWNBEAT_URL: url, XDG_CONFIG_HOME: join(cwd, ".config"), ...env },
    });
    onTestFinished(() => void child.kill());
    child.stdin.end(stdin);
    const printed = { stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (printed.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (printed.stderr += text));
    return {
      ended: once(child, "close").then(([code]) => ({ code, ...printed })),
      async says(text) {
        while (!printed.stderr.includes(text)) await once(child.stderr, "data");
      },
    };
  }

  const run = (line, options?) => start(line, options).ended;

  async function exiting(expected, line, options) {
    const result = await run(line, options);
    if (result.code !== expected) throw new Error(`downbeat ${line} exited with ${result.code}:\n${result.stderr}`);
    return result;
  }

  return {
    cwd,
    write,
    start,
    run,
    /** Standard output of a command that must succeed. */
    ok: async (line, options?) => (await exiting(0, line, options)).stdout,
    json: async (line): Promise<any> => parseJson((await exiting(0, `${line} --json`, {})).stdout),
    /** Standard error of a command that must fail. */
    fails: async (line, options?) => (await exiting(1, line, options)).stderr,
  };
}
