import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { SettingsInput } from "../../src/settings.ts";
import { newFolder } from "./folders.ts";

/** Every broker asks for it, and it needs escaping in a URL. */
export const PASSWORD = "s3cr@t/pass";
export const LOGIN = `downbeat:${encodeURIComponent(PASSWORD)}`;

export interface Sent {
  body: string | Buffer;
  /** The publisher's message id. */
  id?: string;
}

/** A broker of the test's own, on free loopback ports. */
export abstract class BrokerServer {
  port = 0;
  readonly #folder = newFolder();
  #processes: ChildProcess[] = [];

  /** What a server needs to reach it. */
  abstract get settings(): SettingsInput;
  /** The event of a queue, topic or stream. */
  abstract event(name: string): string;
  /** Publishes in order with the broker's own client, making the destination if need be, and waits for its receipt. */
  abstract send(name: string, messages: Sent[]): Promise<void>;
  abstract resume(): Promise<void>;

  protected get folder(): string {
    return this.#folder.path;
  }

  protected launch(program: string, args: string[], ready: RegExp, env: object = {}): Promise<void> {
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

  /** Kills it, and starts it again on the same port and data. */
  async restart(): Promise<void> {
    await this.crash();
    await this.resume();
  }

  async stop(): Promise<void> {
    await this.crash();
    this.#folder.remove();
  }

  protected async started(): Promise<this> {
    await this.resume().catch((error) => this.stop().then(() => Promise.reject(error)));
    return this;
  }
}
