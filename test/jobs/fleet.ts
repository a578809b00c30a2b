/** Workers in the test's own process: the SDK's, and a bare socket that says only what a test tells it to. */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { expect, onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { Worker } from "../../src/sdk/index.ts";
import { type Api, eventually } from "../support/api.ts";

export async function startWorker(server: Api, handlers: Record<string, any>, options: object = {}): Promise<Worker> {
  const worker = new Worker({ url: server.url, token: server.token, logger: { info() {}, warn() {} }, ...options });
  for (const [name, handler] of Object.entries(handlers)) worker.handle(name, handler);
  onTestFinished(async () => {
    await worker.stop({ graceMs: 0 });
  });
  await worker.start();
  return worker;
}

export async function runJob(server: Api, name: string, input?: object): Promise<string> {
  return (await server.ok(`POST /jobs/${name}/run`, { input })).workflowId;
}

export class BareWorker {
  readonly messages: any[] = [];
  readonly hello: any;
  readonly socket: WebSocket;
  #batch = 0;

  constructor(server: Api, hello: object) {
    this.hello = { type: "hello", protocol: 1, id: randomUUID(), name: "bare", handlers: [], concurrency: 1, ...hello };
    const { token, namespace } = server;
    const headers = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(namespace && { "x-namespace": namespace }),
    };
    this.socket = new WebSocket(`${server.url}/api/workers/connect`, { headers });
    this.socket.on("message", (data: Buffer) => this.messages.push(JSON.parse(data.toString())));
    onTestFinished(() => this.socket.terminate());
  }

  static async connect(server: Api, hello: object): Promise<BareWorker> {
    const worker = new BareWorker(server, hello);
    await once(worker.socket, "open");
    worker.send(worker.hello);
    await eventually(() => expect(worker.messages).not.toEqual([]));
    return worker;
  }

  send(message: object): void {
    this.socket.send(JSON.stringify(message));
  }

  /** All the tasks that it was sent, or told to cancel, once they are this many. */
  tasks(count: number, type = "tasks"): Promise<any[]> {
    return eventually(() => {
      const tasks = this.messages.flatMap((message) => (message.type === type ? message.tasks : []));
      expect(tasks).toHaveLength(count);
      return tasks;
    });
  }

  async report(report: object): Promise<void> {
    const batch = ++this.#batch;
    this.send({ type: "report", batch, ...report });
    await eventually(() => expect(this.messages).toContainEqual({ type: "ack", batch }));
  }

  finish({ taskId, fence }: any, status = "COMPLETED", output: object = {}): Promise<void> {
    return this.report({ results: [{ taskId, fence, status, output }] });
  }
}
