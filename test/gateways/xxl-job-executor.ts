/** A stand-in for an XXL-JOB executor, written from the protocol. A run goes on until the test ends it. */
import type { ServerResponse } from "node:http";
import { expect } from "vitest";
import { type Api, eventually } from "../support/api.ts";
import { type Received, startStub } from "../support/stub.ts";

type Answer = (body: any, response: ServerResponse) => unknown;
const OK = { code: 200 };

export class StandIn {
  url = "";
  /** The admin's address, as an executor is configured with it. */
  admin: string;
  app: string;
  token: string | undefined;
  received: Received[] = [];
  readonly running = new Set<any>();
  readonly files = new Map<number, string>();
  /** In place of its usual answers. */
  answers: Record<string, Answer> = {};

  readonly usual: Record<string, Answer> = {
    beat: () => OK,
    idleBeat: ({ jobId }) => ([...this.running].some((run) => run.jobId === jobId) ? { code: 500, msg: "busy" } : OK),
    run: (run) => {
      this.running.add(run);
      this.write(run, "<br>started\n");
      return OK;
    },
    kill: ({ jobId }) => {
      for (const run of this.running) if (run.jobId === jobId) void this.finish(run, 500, "killed").catch(() => {});
      return OK;
    },
    log: ({ logId, fromLineNum }) => {
      const lines = this.files.get(logId)?.replace(/\n$/, "").split("\n");
      if (!lines) return { ...OK, content: { fromLineNum, toLineNum: 0, logContent: "no such file", isEnd: true } };
      const logContent = lines.slice(fromLineNum - 1).map((line) => `${line}\n`);
      return {
        ...OK,
        content: { fromLineNum, toLineNum: lines.length, logContent: logContent.join(""), isEnd: false },
      };
    },
  };

  static async listen(server: Api, app: string, options: Partial<StandIn> = {}): Promise<StandIn> {
    const executor = Object.assign(new StandIn(), { admin: `${server.url}/xxl-job-admin`, app }, options);
    const stub = await startStub(({ url, body }, response) =>
      ({ ...executor.usual, ...executor.answers })[url.slice(1)](JSON.parse(body), response),
    );
    return Object.assign(executor, stub);
  }

  static async attach(server: Api, app: string, options: Partial<StandIn> = {}): Promise<StandIn> {
    const executor = await StandIn.listen(server, app, options);
    expect(await executor.register()).toMatchObject(OK);
    return executor;
  }

  async post(route: string, body: unknown): Promise<any> {
    const response = await fetch(`${this.admin}/api/${route}`, {
      method: "POST",
      headers: this.token ? { "XXL-JOB-ACCESS-TOKEN": this.token } : {},
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    expect([response.status, response.headers.get("content-type")]).toEqual([200, "application/json; charset=utf-8"]);
    return response.json();
  }

  register(route = "registry"): Promise<any> {
    return this.post(route, { registryGroup: "EXECUTOR", registryKey: this.app, registryValue: `${this.url}/` });
  }

  calls(route: string): any[] {
    return this.received.filter(({ url }) => url === `/${route}`).map(({ body }) => JSON.parse(body));
  }

  /** The run that makes this many. */
  run(count = 1): Promise<any> {
    return eventually(() => {
      expect(this.calls("run").length).toBeGreaterThanOrEqual(count);
      return this.calls("run")[count - 1];
    });
  }

  write({ logId }: any, text: string): void {
    this.files.set(logId, (this.files.get(logId) ?? "") + text);
  }

  finish({ logId, logDateTime }: any, handleCode = 200, handleMsg?: string): Promise<any> {
    for (const run of this.running) if (run.logId === logId) this.running.delete(run);
    return this.post("callback", [{ logId, logDateTim: logDateTime, handleCode, handleMsg }]);
  }
}

export async function logOf(server: Api, id: string): Promise<string[]> {
  const { lines } = await server.ok(`GET /workflow/${id}/logs`);
  return lines.map(({ log }) => log.replace(/^Dispatching as XXL-JOB job \d+, log \d+$/, "HEADING"));
}

export const hasLog = (server: Api, id: string, lines: string[]) =>
  eventually(async () => expect(await logOf(server, id)).toEqual(lines));
