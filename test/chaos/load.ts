/** Clients and workers that carry on through every fault, and write down all that they are told. */
import { setTimeout as sleep } from "node:timers/promises";
import { Agent } from "undici";
import type { Dice } from "../engine/random-workflows.ts";
import { child, fork, http, join, limited, noop, wait } from "../support/tasks.ts";

const STARTERS = 16;
const POLLERS = 6;
const MAX_BACKLOG = 400;
const PATIENCE_MS = 4000;

export interface Seen {
  /** The ids that starts with each key were answered with. */
  starts: Map<string, Set<string>>;
  /** Each as "task id, fence number". */
  handOuts: string[];
  results: { taskId: string; token: number; acknowledgedAt: number }[];
  /** Replies that no fault excuses. */
  surprises: string[];
}

const work = (ref: string, limits = {}, name = "work") =>
  limited(ref, { responseTimeoutSeconds: 2, retryDelaySeconds: 0, retryCount: 1000, ...limits }, { name });

function workflows(stubUrl: string): object[] {
  const call = http("call", stubUrl, { readTimeOut: 20_000 }, { retryCount: 1000 });
  const branches = [
    [call],
    [wait("nap", "200ms")],
    [child("sub", [work("inner")])],
    [work("scarce", { concurrentExecLimit: 20 }, "scarce")],
  ];
  return [
    { name: "light", tasks: [work("first"), work("last")] },
    { name: "heavy", tasks: [work("first"), fork("fork", ...branches), join("join"), work("last")] },
    { name: "ticked", tasks: [noop("tick")] },
  ];
}

/** Each catches up, so its slots must all be there. The one that is paused and resumed must only not double any. */
function schedule(name: string, cronExpression: string): object {
  const startWorkflowRequest = { name: "ticked", correlationId: name };
  return { name, cronExpression, runCatchupScheduleInstances: true, startWorkflowRequest };
}

export class Load {
  readonly seen: Seen = { starts: new Map(), handOuts: [], results: [], surprises: [] };
  /** How many runs may have been started by now. */
  allowance = 0;
  /** The period of each schedule that is never paused. */
  readonly periods = new Map<string, number>();
  readonly #urls: string[];
  readonly #dice: Dice;
  readonly #agent = new Agent({ headersTimeout: PATIENCE_MS, bodyTimeout: PATIENCE_MS });
  readonly #finished = new Set<string>();
  readonly #loops: Promise<void>[] = [];
  #keys = 0;
  #tokens = 0;
  #isStirring = true;
  #isWorking = true;

  constructor(urls: string[], dice: Dice) {
    this.#urls = urls;
    this.#dice = dice;
  }

  /** Tries one node after another until one gives an answer that is final. */
  async call(
    method: string,
    path: string,
    body?: unknown,
    isExpected = (status: number) => status < 300,
  ): Promise<string> {
    while (this.#isWorking) {
      try {
        const origin = this.#dice.pick(this.#urls);
        const response = await this.#agent.request({ origin, method, path: `/api${path}`, body: JSON.stringify(body) });
        const text = await response.body.text();
        if (isExpected(response.statusCode)) return text;
        if (response.statusCode !== 503 && response.statusCode !== 429)
          this.seen.surprises.push(`${method} ${path}: ${text}`);
      } catch {
        // The node is down or frozen.
      }
      await sleep(50);
    }
    return "";
  }

  async begin(stubUrl: string, dueTogether: number): Promise<void> {
    await this.call("PUT", "/metadata/workflow", workflows(stubUrl));
    const ticking = Array.from({ length: 5 }, (_, index) => `tick${index}`);
    const together = Array.from({ length: dueTogether }, (_, index) => `together${index}`);
    for (const name of ticking) this.periods.set(name, 1000);
    for (const name of together) this.periods.set(name, 30_000);
    const schedules = [
      ...[...ticking, "flickering"].map((name) => schedule(name, "* * * * * *")),
      ...together.map((name) => schedule(name, "*/30 * * * * *")),
    ];
    if (!(await this.call("POST", "/apply", { schedules }))) throw new Error("No node took the schedules");

    const repeat = (count: number, goesOn: () => boolean, act: () => Promise<unknown>) => {
      const loop = async () => {
        while (goesOn()) await act();
      };
      this.#loops.push(...Array.from({ length: count }, loop));
    };
    repeat(
      STARTERS,
      () => this.#isWorking,
      () => this.#start(),
    );
    repeat(
      POLLERS,
      () => this.#isWorking,
      () => this.#work("work"),
    );
    repeat(
      2,
      () => this.#isWorking,
      () => this.#work("scarce"),
    );
    repeat(
      1,
      () => this.#isStirring,
      () => this.#stirSchedules(ticking),
    );
  }

  async #start(): Promise<void> {
    if (this.#keys >= this.allowance || this.#keys - this.#finished.size > MAX_BACKLOG) return sleep(20);
    const idempotencyKey = `key${++this.#keys}`;
    const body = {
      name: this.#dice.oneIn(10) ? "heavy" : "light",
      idempotencyKey,
      idempotencyStrategy: "RETURN_EXISTING",
    };
    const ids = await Promise.all(
      Array.from({ length: this.#dice.oneIn(20) ? 3 : 1 }, () => this.call("POST", "/workflow", body)),
    );
    if (ids.every(Boolean)) this.seen.starts.set(idempotencyKey, new Set(ids));
  }

  async #work(type: string): Promise<void> {
    const tasks = JSON.parse((await this.call("GET", `/tasks/poll/batch/${type}?count=16&timeout=1000`)) || "[]");
    await Promise.all(
      tasks.map(async ({ workflowInstanceId, taskId, pollCount, referenceTaskName }) => {
        this.seen.handOuts.push(`${taskId} ${pollCount}`);
        // Some workers die with their task.
        if (this.#dice.oneIn(200)) return;
        const token = ++this.#tokens;
        if (
          !(await this.call("POST", "/tasks", {
            workflowInstanceId,
            taskId,
            status: "COMPLETED",
            outputData: { token },
          }))
        )
          return;
        this.seen.results.push({ taskId, token, acknowledgedAt: Date.now() });
        if (referenceTaskName === "last") this.#finished.add(workflowInstanceId);
      }),
    );
  }

  /** Saves one schedule again on several nodes at once, and resumes another on several. */
  async #stirSchedules(names: string[]): Promise<void> {
    const thrice = (act: () => Promise<unknown>) => Promise.all([act(), act(), act()]);
    const same = schedule(this.#dice.pick(names), "* * * * * *");
    await thrice(() => this.call("POST", "/scheduler/schedules", same));
    await this.call("PUT", "/scheduler/schedules/flickering/pause");
    await thrice(() =>
      this.call(
        "PUT",
        "/scheduler/schedules/flickering/resume",
        undefined,
        (status) => status === 200 || status === 404,
      ),
    );
    await sleep(this.#dice.roll(2000));
  }

  /** Of the schedules that tick each second, how far the last is from a time. While it catches up, its next run time hides that. */
  async #lagBefore(time: number): Promise<number> {
    let lag = 0;
    for (const [name, period] of this.periods) {
      if (period > 1000) continue;
      const { results } = JSON.parse(
        await this.call("GET", `/scheduler/search/executions?size=1&query=scheduleName=${name}`),
      );
      lag = Math.max(lag, time - (results[0]?.scheduledTime ?? 0));
    }
    return lag;
  }

  /**
   * Waits until nothing is left to do, or nothing moves any more. Returns the time up to which all slots are due.
   * `tend` looks after other work, and gives a number that changes while that moves.
   */
  async drain(stuckAfterMs: number, tend: () => Promise<number>): Promise<number> {
    this.#isStirring = false;
    const until = Date.now();
    const count = async (path: string) => JSON.parse(await this.call("GET", `${path}&size=0`)).totalHits;
    for (let state = "", since = Date.now(); Date.now() - since < stuckAfterMs; await sleep(200)) {
      const { starts, results } = this.seen;
      const allStarted = starts.size >= this.allowance;
      const behind = await count(`/scheduler/schedules/search?paused=false&query=nextRunTime<=${until}`);
      const lag = await this.#lagBefore(until);
      if (allStarted && behind + lag + (await count("/workflow/search?query=status=RUNNING")) === 0) break;
      const now = `${starts.size} ${results.length} ${behind} ${lag} ${await tend()}`;
      if (now !== state) [state, since] = [now, Date.now()];
    }
    return until;
  }

  async stop(): Promise<void> {
    this.#isStirring = this.#isWorking = false;
    await Promise.all([this.#agent.destroy(), ...this.#loops]);
  }
}
