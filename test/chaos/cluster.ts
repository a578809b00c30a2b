/** Nodes on one database, and the things that can go wrong with them. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Dice } from "../engine/random-workflows.ts";
import type { DatabaseServer } from "../support/database-server.ts";
import { freePort } from "../support/ports.ts";
import { Proxy } from "../support/proxy.ts";
import { ServerProcess } from "../support/server-process.ts";

export const FAULTS = ["kill", "freeze", "crashDatabase", "cut", "silence", "skewClock"] as const;
export type Fault = (typeof FAULTS)[number];

const skewedBy = (ms: number): string =>
  `data:text/javascript,${encodeURIComponent(`const Real = Date; globalThis.Date = class extends Real {
     constructor(...given) { super(...(given.length ? given : [Real.now() + ${ms}])); }
     static now() { return Real.now() + ${ms}; } };`)}`;

class Node {
  url = "";
  proxy: Proxy | undefined;
  process!: ServerProcess;
  /** What it logged as an error that it did not expect, and how it ended if nobody ended it. */
  readonly troubles: string[] = [];
  #args: string[] = [];

  async setUp(db: string, isShared: boolean): Promise<this> {
    const port = await freePort();
    this.url = `http://127.0.0.1:${port}`;
    this.proxy = isShared ? await Proxy.to(db) : undefined;
    this.#args = ["--port", String(port), "--db", this.proxy?.url ?? db];
    await this.start();
    return this;
  }

  async start(skewMs = 0): Promise<void> {
    const child = new ServerProcess(this.#args, {}, skewMs ? ["--import", skewedBy(skewMs)] : []);
    this.process = child;
    void child.exited.then((code) => {
      if (code) this.troubles.push(`a node exited with ${code}: ${child.stderr}`);
      for (const { level, msg, err } of child.log)
        if (level === "error" && err) this.troubles.push(`a node logged "${msg}": ${err.stack}`);
    });
    await child.ready;
  }
}

export class Cluster {
  nodes: Node[] = [];
  /** When a node was killed while the others had been left alone. */
  readonly deaths: number[] = [];
  #server: DatabaseServer | undefined;

  static async start(db: string, size: number, server?: DatabaseServer): Promise<Cluster> {
    const cluster = new Cluster();
    cluster.#server = server;
    cluster.nodes = await Promise.all(Array.from({ length: size }, () => new Node().setUp(db, Boolean(server))));
    return cluster;
  }

  /** Resolves once the cause is gone. Its effects may last. */
  async suffer(fault: Fault, dice: Dice): Promise<void> {
    const node = dice.pick(this.nodes);
    if (fault === "cut") node.proxy!.cut();
    else if (fault === "silence") node.proxy!.silence();
    else if (fault === "crashDatabase") {
      await this.#server!.crash();
      await this.#server!.resume();
    } else if (fault === "freeze") {
      node.process.child.kill("SIGSTOP");
      await sleep(500 + dice.roll(5000));
      node.process.child.kill("SIGCONT");
    } else {
      await node.process.kill();
      this.deaths.push(Date.now());
      await node.start(fault === "skewClock" ? dice.pick([1, -1]) * 86_400_000 : 0);
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.process.kill()));
    for (const node of this.nodes) node.proxy?.close();
  }
}
