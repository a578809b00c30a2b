/** A page of the manual, whose code blocks are run one after another against a server, in a folder of their own. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import ts from "typescript";
import { assert, onTestFinished } from "vitest";
import { eventually } from "../support/api.ts";
import { newFolder } from "../support/folders.ts";
import { BIN } from "../support/server-process.ts";

export const blocksOf = (file: string): string[] =>
  Array.from(readFileSync(file, "utf8").matchAll(/^```\w*\n(.*?)^```/gms), ([, block]) => block!);

export class Page {
  readonly cwd: string;
  readonly env: Record<string, string>;
  /** Those yet to be run. */
  readonly blocks: string[];

  constructor(file: string, url: string) {
    const folder = newFolder();
    onTestFinished(folder.remove);
    this.cwd = folder.path;
    this.blocks = blocksOf(file).map((block) =>
      block.replaceAll("127.0.0.1:8080", new URL(url).host).replaceAll("npx downbeat", "downbeat"),
    );
    this.env = { PATH: `${this.cwd}/bin:${process.env.PATH}`, HOME: this.cwd, DOWNBEAT_URL: url, DOWNBEAT_PORT: "0" };
    this.write("bin/downbeat", `#!/bin/sh\nexec '${process.execPath}' '${BIN}' "$@"\n`, 0o755);
    this.write(".curlrc", "fail-with-body\nsilent\n");
    this.write("package.json", '{"type": "module"}');
    mkdirSync(join(this.cwd, "node_modules"));
    symlinkSync(resolve("."), join(this.cwd, "node_modules/downbeat"));
  }

  write(name: string, text: string, mode?: number): void {
    mkdirSync(dirname(join(this.cwd, name)), { recursive: true });
    writeFileSync(join(this.cwd, name), text, { mode });
  }

  /** The next block, with stand-ins for what only a reader has. It may name no machine but this one. */
  next(standIns: Record<string, string> = {}): string {
    let block = this.blocks.shift()!;
    for (const [theirs, ours] of Object.entries(standIns)) {
      assert.include(block, theirs);
      block = block.replaceAll(theirs, ours);
    }
    assert.notMatch(block, /example\.com|0\.0\.0\.0|@db\//);
    return block;
  }

  async sh(script = this.next()): Promise<string> {
    const { stdout, stderr } = await promisify(execFile)("sh", ["-ec", script], this).catch((error) =>
      Promise.reject(new Error(error.message + error.stdout)),
    );
    return stdout + stderr;
  }

  /** Applies definitions, which must raise no warning. */
  async apply(yaml = this.next()): Promise<void> {
    this.write("applied.yaml", yaml);
    assert.notInclude(await this.sh("downbeat apply applied.yaml"), "warning");
  }

  node(program: string): Promise<string> {
    this.write("program.js", ts.transpile(program, { target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.ESNext }));
    return this.sh("node program.js");
  }

  /** For a command that goes on until the test ends. Gives what it has printed once that matches. */
  async launch(line: string, ready: RegExp = /is ready/): Promise<string> {
    const child = spawn("sh", ["-c", `exec ${line}`], { cwd: this.cwd, env: this.env });
    const exited = once(child, "exit");
    onTestFinished(async () => {
      child.kill("SIGKILL");
      await exited;
    });
    let printed = "";
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text) => (printed += text));
    await eventually(() => assert.match(printed, ready));
    return printed;
  }
}
