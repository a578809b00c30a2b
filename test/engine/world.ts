/** The engine and the real store, on a clock that tests move, with one event at a time and no background work. */
import { join } from "node:path";
import { afterAll, beforeAll, expect } from "vitest";
import type { Changes, QueueEntry, Timer } from "../../src/engine/changes.ts";
import { timerKey } from "../../src/engine/changes.ts";
import { RUN } from "../../src/engine/decide.ts";
import { GATE } from "../../src/engine/gate.ts";
import type { Sources } from "../../src/engine/needs.ts";
import { Run } from "../../src/engine/run.ts";
import { SLOW_SCRIPTS } from "../../src/engine/scripts.ts";
import { Step } from "../../src/engine/step.ts";
import type { Subject, SubjectKind } from "../../src/engine/subject.ts";
import { viewRun } from "../../src/engine/views.ts";
import { Sandbox } from "../../src/expressions/sandbox.ts";
import { drive } from "../../src/model/answer.ts";
import { parse } from "../../src/model/fields.ts";
import { idSequence, parseTaskId } from "../../src/model/ids.ts";
import { stringifyJson } from "../../src/model/json.ts";
import { startRequestSchema, taskResultSchema } from "../../src/model/requests.ts";
import type { RunView } from "../../src/model/run.ts";
import type { Script, ScriptResult } from "../../src/model/script.ts";
import { Catalog } from "../../src/runtime/catalog.ts";
import { type Envelope, fold } from "../../src/runtime/folding.ts";
import { Store } from "../../src/store/store.ts";
import { newFolder } from "../support/folders.ts";

const KINDS: Record<string, SubjectKind> = { runs: RUN, gates: GATE };
const START = Date.UTC(2030, 0, 1);

export interface Ground {
  store: Store;
  catalog: Catalog;
  evaluate(script: Script): Promise<ScriptResult>;
  worlds: number;
}

/** Call it once in a file. Worlds share it, and do not meet. */
export function useGround(): Ground {
  const folder = newFolder();
  const sandbox = new Sandbox();
  const results = new Map<string, Promise<ScriptResult>>();
  const ground = {
    worlds: 0,
    evaluate(script: Script) {
      const key = stringifyJson(script);
      if (!results.has(key)) results.set(key, sandbox.run(script));
      return results.get(key)!;
    },
  } as Ground;
  beforeAll(async () => {
    ground.store = await Store.open(join(folder.path, "engine.db"));
    // These tests are about decisions; a flush for each would only slow them.
    await (ground.store.database as any).query("PRAGMA synchronous = OFF");
    ground.catalog = new Catalog(ground.store, sandbox);
  });
  afterAll(async () => {
    await Promise.all([ground.store.database.close(), sandbox.close()]);
    folder.remove();
  });
  return ground;
}

export class World {
  now = START;
  /** Asked before each step: whether to forget the subject, and read it from the store again. */
  reloads = (): boolean => false;
  /** Whether scripts miss their short try. */
  slowScripts = false;
  onCommit = (_changes: Changes): void => {};
  readonly queue = new Map<string, QueueEntry>();
  readonly timers = new Map<string, Timer>();
  /** In the order of their start. */
  readonly runIds: string[] = [];
  readonly owner: { namespace: string; group: string };
  readonly #ground: Ground;
  readonly #sources: Sources;
  readonly #views = new Map<string, Subject>();
  readonly #nextId: (now: number) => string;

  constructor(ground: Ground) {
    const number = ++ground.worlds;
    this.#ground = ground;
    this.owner = { namespace: `world${number}`, group: "default" };
    this.#nextId = idSequence(() => number / 2 ** 24);
    this.#sources = {
      rows: ground.store.rows,
      definitions: ground.catalog,
      groups: { isEnabled: () => true, vault: () => ({ read: () => undefined, isSealed: () => false }) },
      fleet: ground.store.fleet,
      scripts: {
        tryQuickly: (script) => (this.slowScripts ? { kind: "timeout" } : ground.evaluate(script)),
        run: (script) => ground.evaluate(script),
      },
      lastPoll: () => 0,
    };
  }

  newId = (): string => this.#nextId(this.now);

  async #open(kind: SubjectKind, id: string): Promise<Subject> {
    return drive(kind.open(id, await this.#sources.rows.head(kind.table, id)), this.#sources);
  }

  async #step(kind: SubjectKind, id: string, message: Pick<Envelope, "event" | "data" | "timer">): Promise<any> {
    const subject = (!this.reloads() && this.#views.get(id)) || (await this.#open(kind, id));
    this.#views.delete(id);
    const envelope = { ...message } as Envelope;
    const step = new Step({ now: this.now, newId: this.newId, random: () => 0.5 });
    await drive(fold(kind, subject, [envelope], step), this.#sources);
    const changes = step.close();
    expect((await this.#ground.store.commit([changes])).size).toBe(1);

    for (const one of step.subjects.values()) {
      if (one.exists) this.#views.set(one.id, one);
      if (one instanceof Run && one.exists && !this.runIds.includes(one.id)) this.runIds.push(one.id);
    }
    for (const key of changes.queue.removed.keys()) this.queue.delete(key);
    for (const [key, entry] of changes.queue.put) this.queue.set(key, entry);
    for (const key of changes.timers.removed.keys()) this.timers.delete(key);
    for (const timer of changes.timers.put.values()) this.timers.set(timerKey(timer), timer);
    this.onCommit(changes);
    if (envelope.refusal) throw envelope.refusal;
    return envelope.reply;
  }

  send(id: string, event: string, data?: unknown): Promise<any> {
    return this.#step(RUN, id, { event, data });
  }

  start(definition: object, request: object = {}): Promise<string> {
    const body = { name: "scenario", workflowDef: { name: "scenario", ...definition }, ...request };
    return this.send(this.newId(), "start", { owner: this.owner, request: parse(startRequestSchema, body) });
  }

  async view(id: string): Promise<RunView> {
    return drive(viewRun((await this.#open(RUN, id)) as Run, true), this.#sources);
  }

  /** In the order in which they are served. */
  entries(): QueueEntry[] {
    return [...this.queue.values()].sort((a, b) => a.rank - b.rank || (a.taskId < b.taskId ? -1 : 1));
  }

  /** In the order in which they are due. */
  pendingTimers(): Timer[] {
    return [...this.timers].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, timer]) => timer);
  }

  claim({ taskId, queue }: QueueEntry): Promise<any> {
    const { runId, seq } = parseTaskId(taskId)!;
    const leaseMs = queue === SLOW_SCRIPTS ? 6000 : undefined;
    return this.send(runId, "claim", { seq, queue, claimId: this.newId(), workerId: "worker", leaseMs });
  }

  report(taskId: string, fields: object): Promise<unknown> {
    const { runId, seq } = parseTaskId(taskId)!;
    return this.send(runId, "result", {
      seq,
      result: parse(taskResultSchema, { workflowInstanceId: runId, taskId, ...fields }),
    });
  }

  async runScript(entry: QueueEntry): Promise<void> {
    const { seq, claimId, script, task } = await this.claim(entry);
    await this.send(task.workflowInstanceId, "effectDone", {
      seq,
      claimId,
      result: { script: await this.#ground.evaluate(script) },
    });
  }

  fire(timer: Timer): Promise<unknown> {
    this.now = Math.max(this.now, timer.dueAt);
    const message = timer.message ?? { event: "wake", data: { key: timer.key } };
    return this.#step(KINDS[timer.table]!, timer.subjectId, { ...message, timer });
  }

  /** Lets time pass, and everything happen that needs no worker. */
  async pass(ms = 0): Promise<void> {
    const until = this.now + ms;
    for (;;) {
      const script = this.entries().find(({ queue }) => queue === SLOW_SCRIPTS);
      const [timer] = this.pendingTimers();
      if (script) await this.runScript(script);
      else if (timer && timer.dueAt <= until) await this.fire(timer);
      else break;
    }
    this.now = until;
  }
}
