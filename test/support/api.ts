/** A server as tests call it: through the SDK's client, or with bare requests. */
import { expect, vi } from "vitest";
import { parseJsonOrText, stringifyJson } from "../../src/model/json.ts";
import { Client } from "../../src/sdk/index.ts";

export interface Reply {
  status: number;
  headers: Headers;
  text: string;
  body: any;
}

/** Waits until a check stops throwing, and gives what it returns. */
export function eventually<T>(check: () => Promise<T> | T, timeout = 30_000): Promise<T> {
  return vi.waitFor(check, { timeout, interval: 20 });
}

export class Api {
  url = "";
  token: string | undefined;
  namespace: string | undefined;

  /** The same server, as someone else calls it. */
  as(token: string | undefined, namespace?: string): Api {
    return Object.assign(new Api(), { url: this.url, token, namespace });
  }

  get client(): Client {
    return new Client({ url: this.url, token: this.token, namespace: this.namespace, retries: 0 });
  }

  /** `route` is such as "POST /workflow", under /api. A string or bytes as the body are sent as they are. */
  async call(route: string, body?: unknown, headers: Record<string, string> = {}): Promise<Reply> {
    const [, method, path] = /^(\w+) (.*)$/s.exec(route)!;
    const isRaw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    const response = await fetch(`${this.url}/api${path}`, {
      method,
      headers: {
        "content-type": "application/json",
        ...(this.token && { authorization: `Bearer ${this.token}` }),
        ...(this.namespace && { "x-namespace": encodeURIComponent(this.namespace) }),
        ...headers,
      },
      body: isRaw ? (body as string) : stringifyJson(body),
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, text, body: parseJsonOrText(text) };
  }

  /** Like `call`, but it must succeed, and gives the body. */
  async ok(route: string, body?: unknown): Promise<any> {
    const reply = await this.call(route, body);
    expect(reply.status, `${route}: ${reply.text}`).toBeLessThan(300);
    return reply.body;
  }

  /** Starts a run of these tasks, with a definition that is not saved. */
  start(tasks: object[], { input, ...definition }: Record<string, unknown> = {}): Promise<string> {
    const name = (definition.name as string | undefined) ?? "unsaved";
    return this.ok("POST /workflow", { name, input, workflowDef: { name, tasks, ...definition } });
  }

  run(id: string): Promise<any> {
    return this.ok(`GET /workflow/${id}`);
  }

  /** Waits until the run has ended, and gives it. */
  async ended(id: string): Promise<any> {
    await eventually(async () => expect((await this.client.runs.status(id)).status).not.toMatch(/RUNNING|PAUSED/));
    return this.run(id);
  }

  /** Waits for a task as a worker does. */
  take(type: string, query = ""): Promise<any> {
    return eventually(async () => {
      const [task] = await this.ok(
        `GET /tasks/poll/batch/${encodeURIComponent(type)}?timeout=1000&workerid=tester&${query}`,
      );
      expect(task, `a task of type ${type}`).toBeDefined();
      return task;
    });
  }

  report(
    { workflowInstanceId, taskId }: any,
    status = "COMPLETED",
    outputData: object = {},
    more: object = {},
  ): Promise<string> {
    return this.ok("POST /tasks", { workflowInstanceId, taskId, status, outputData, ...more });
  }

  async work(type: string, status = "COMPLETED", output: object = {}): Promise<any> {
    const task = await this.take(type);
    await this.report(task, status, output);
    return task;
  }
}
