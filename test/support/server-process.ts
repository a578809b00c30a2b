import { type ChildProcess, spawn } from "node:child_process";
import { resolve } from "node:path";
import { createInterface } from "node:readline";

export const BIN = resolve("dist/cli/main.js");

/** `downbeat serve`, as built. It takes a free port unless the arguments name one. */
export class ServerProcess {
  readonly child: ChildProcess;
  /** Its URL. */
  readonly ready: Promise<string>;
  /** Its exit code. */
  readonly exited: Promise<number | null>;
  readonly log: any[] = [];
  stderr = "";

  constructor(args: string[], env: Record<string, string> = {}, nodeArgs: string[] = []) {
    const child = spawn(process.execPath, [...nodeArgs, BIN, "serve", "--port", "0", ...args], {
      env: { ...process.env, ...env },
    });
    this.child = child;
    child.stderr.on("data", (chunk) => (this.stderr += chunk));
    this.exited = new Promise((done) => child.once("close", done));
    this.ready = new Promise((found, reject) => {
      createInterface(child.stdout).on("line", (line) => {
        const entry = JSON.parse(line);
        this.log.push(entry);
        if (entry.msg.endsWith("is ready")) found(entry.url);
      });
      void this.exited.then(() => reject(new Error(`The server ended: ${this.stderr}`)));
    });
  }

  kill(signal: NodeJS.Signals = "SIGKILL"): Promise<number | null> {
    this.child.kill(signal);
    return this.exited;
  }
}
