import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { newFolder } from "./folders.ts";

/** Programs that run in a folder of their own, and end at the latest with this process. */
export class Programs {
  readonly #folder = newFolder();
  #processes: ChildProcess[] = [];

  protected get folder(): string {
    return this.#folder.path;
  }

  launch(program: string, args: string[], ready: RegExp, env: object = {}): Promise<void> {
    const child = spawn(program, args, {
      cwd: this.folder,
      env: { ...process.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const end = () => child.kill("SIGKILL");
    this.#processes.unshift(child);
    process.once("exit", end);
    let output = "";
    return new Promise((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr])
        stream.on("data", (chunk) => {
          output = output.slice(-3000) + chunk;
          if (ready.test(output)) resolve();
        });
      child.once("error", reject).once("exit", () => {
        process.off("exit", end);
        reject(new Error(`${program} did not start: ${output}`));
      });
    });
  }

  async crash(): Promise<void> {
    for (const child of this.#processes.splice(0)) if (child.kill("SIGKILL")) await once(child, "exit");
  }

  async stop(): Promise<void> {
    await this.crash();
    this.#folder.remove();
  }
}
