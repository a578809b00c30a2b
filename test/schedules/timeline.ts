/** A real server on SQLite whose clock stands still until the test moves it. */
import Sqlite from "better-sqlite3";
import { onTestFinished, vi } from "vitest";
import type { ServerOptions } from "../../src/server.ts";
import { useDatabases } from "../support/databases.ts";
import { TestServer } from "../support/server.ts";
import { noop, wait } from "../support/tasks.ts";

/** A Monday. It must lie ahead, as searches measure their deadline on a thread that has the real clock. */
const FIRST_DAY = "2100-03-01";

/** A time in UTC: "09:30" or "09:30:15" on the first day, or "03-14 07:30" on another of that year. */
export const at = (time: string): number =>
  Date.parse(time.includes("-") ? `2100-${time.replace(" ", "T")}Z` : `${FIRST_DAY}T${time}Z`);

export const clockText = (time: number): string =>
  new Date(time)
    .toISOString()
    .replace(`${FIRST_DAY}T`, "")
    .replace(/^2100-(.*)T/, "$1 ")
    .replace(/(:00)?\.000Z$|Z$/, "");

function lineOf({ scheduledTime, lastScheduledTime, count, outcome }: any): string {
  const range = count > 1 ? ` to ${clockText(lastScheduledTime)} (${count})` : "";
  return `${clockText(scheduledTime)}${range} ${outcome}`;
}

const NEXT_TIMER = `SELECT min(due_at) FROM timers
  WHERE subject_table != 'schedules' OR NOT EXISTS (SELECT 1 FROM switches WHERE is_on)`;

export class Timeline extends TestServer {
  sql<T>(use: (database: Sqlite.Database) => T): T {
    const database = new Sqlite(this.options.db);
    try {
      return use(database);
    } finally {
      database.close();
    }
  }

  #nextTimer(): number {
    return this.sql((database) => database.prepare<[], number | null>(NEXT_TIMER).pluck().get()) ?? Infinity;
  }

  /** Waits until everything that is due has happened. */
  async settle(): Promise<void> {
    // Setting the global pause to what it is makes the server look at its timers at once.
    const { paused } = await this.ok("GET /scheduler/status");
    await this.ok(`GET /scheduler/admin/${paused ? "pause" : "resume"}`);
    await vi.waitUntil(() => this.#nextTimer() > Date.now(), { timeout: 30_000, interval: 2 });
  }

  /** As after an outage that ends at this time. */
  async jumpTo(time: string | number): Promise<void> {
    vi.setSystemTime(typeof time === "string" ? at(time) : time);
    await this.settle();
  }

  /** As with a server that is up all along: every timer on the way fires at its time. */
  async passTo(time: string | number): Promise<void> {
    const end = typeof time === "string" ? at(time) : time;
    do await this.jumpTo(Math.max(Date.now(), Math.min(end, this.#nextTimer())));
    while (Date.now() < end);
  }

  /** By default the schedule "job", which starts the workflow "quick" every hour. */
  save(fields: object = {}, workflow = "quick"): Promise<any> {
    return this.ok("POST /scheduler/schedules", hourly(fields, workflow));
  }

  schedule(name = "job"): Promise<any> {
    return this.client.schedules.get(name);
  }

  /** Oldest first. */
  async records(scheduleName = "job"): Promise<any[]> {
    return (await this.client.schedules.history({ scheduleName, size: 5000 })).results.reverse();
  }

  /** Each record as "01:00 STARTED", or "02:00 to 04:00 (3) MISSED". */
  async history(name = "job"): Promise<string[]> {
    return (await this.records(name)).map(lineOf);
  }

  /** The runs that its slots have started. */
  async runs(name = "job"): Promise<any[]> {
    const ids = (await this.records(name)).flatMap(({ workflowId }) => workflowId ?? []);
    return Promise.all(ids.map((id) => this.run(id)));
  }

  /** Ends the schedule's oldest live run of the workflow "slow". */
  async finish(status: "COMPLETED" | "FAILED" = "COMPLETED", name = "job"): Promise<void> {
    const { workflowId } = (await this.records(name)).find(({ workflowStatus }) => workflowStatus === "RUNNING");
    await this.client.runs.signal(workflowId, status);
    await this.settle();
  }

  /** The message of a call that must fail with this status. */
  async refusal(status: number, route: string, body?: unknown): Promise<string> {
    const reply = await this.call(route, body);
    if (reply.status !== status) throw new Error(`${route} gave ${reply.status}, not ${status}: ${reply.text}`);
    return reply.body.message.replace("Validation failed. ", "");
  }
}

export function hourly(fields: object = {}, workflow = "quick"): object {
  return { name: "job", cronExpression: "0 0 * * * *", startWorkflowRequest: { name: workflow }, ...fields };
}

/**
 * Call it once in a suite. It gives a function that starts a server for one test, at 00:00 of the first day. A run of
 * its workflow "quick" ends at once, and one of "slow" when it is told to.
 */
export function useTimelines(): (options?: ServerOptions) => Promise<Timeline> {
  const newDatabase = useDatabases();
  return async (options = {}) => {
    vi.setSystemTime(at("00:00"));
    const server = new Timeline();
    onTestFinished(async () => {
      await server.close();
      vi.useRealTimers();
    });
    await server.open({ db: await newDatabase(), retentionDays: 0, ...options });
    const workflows = [
      { name: "quick", tasks: [noop("nothing")] },
      { name: "slow", tasks: [wait("told")] },
    ];
    await server.client.apply({ workflows });
    return server;
  };
}
