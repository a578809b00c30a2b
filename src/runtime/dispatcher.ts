/**
 * Brings queued tasks and waiting polls together. A task that finds a poll waiting, and none queued before it, is
 * claimed in the very commit that creates it. Any other is stored, and claimed when a poll has room for it.
 */
import type { Logger } from "pino";
import type { Changes } from "../engine/changes.ts";
import { RUN } from "../engine/decide.ts";
import { type Claim, type HandOut, type Hold, claim } from "../engine/hand-outs.ts";
import type { Deciding } from "../engine/needs.ts";
import { Run } from "../engine/run.ts";
import type { Step } from "../engine/step.ts";
import { isPassing } from "../model/errors.ts";
import { parseTaskId } from "../model/ids.ts";
import { Duty } from "./duty.ts";
import type { Rider } from "./folding.ts";
import { Line } from "./line.ts";
import { type PollRequest, Poller } from "./poller.ts";
import type { Presence } from "./presence.ts";
import type { Runtime } from "./runtime.ts";

/** How soon work is found whose hint was lost. */
const LOOK_AGAIN_MS = 1000;
const MAX_CLAIMS_IN_READ = 500;
const SKIP_BROKEN_MS = 30_000;

interface HandOff extends Hold {
  runId: string;
  line: Line;
  poller: Poller;
  handOut?: HandOut;
}

export class Dispatcher {
  readonly #runtime: Runtime;
  readonly #presence: Presence;
  readonly #log: Logger;
  readonly #lines = new Map<string, Line>();
  readonly #duty: Duty;
  #isStopping = false;

  constructor(runtime: Runtime, presence: Presence, log: Logger) {
    this.#runtime = runtime;
    this.#presence = presence;
    this.#log = log;
    this.#duty = new Duty("Looking at queues", LOOK_AGAIN_MS, log, () => this.#lookAgain());
    runtime.newRider = () => this.#handOffs();
    runtime.on("commit", (changes) => this.#noticeEntries(changes));
    runtime.store.database.onHint((queue) => this.#noticeWork(this.#lines.get(queue)));
  }

  poll(request: PollRequest, timeoutMs: number): Poller {
    const timer = setTimeout(() => this.expire(poller), timeoutMs);
    const poller = this.#open(request, false, () => clearTimeout(timer));
    return poller;
  }

  /** For a worker that has just finished a task. It waits until the caller expires it. */
  pollOnReturn(request: PollRequest): Poller {
    return this.#open(request, true);
  }

  /** Ends a poll's wait. It still gets what its queue holds now. */
  expire(poller: Poller): void {
    const line = this.#lines.get(poller.request.queue);
    if (!line || !poller.isOpen) return;
    line.expired.add(poller);
    if (!line.isReading && line.isDrained && !poller.isHeld) poller.close();
  }

  #open(request: PollRequest, isReturning: boolean, onEnd?: () => void): Poller {
    const line = this.#lines.get(request.queue) ?? new Line(request.queue);
    this.#lines.set(request.queue, line);
    const giveBack = ({ task, seq, claimId }: HandOut): void =>
      this.#release(task.workflowInstanceId, { seq, claimId });
    const poller = new Poller(request, giveBack, () => {
      line.remove(poller);
      onEnd?.();
    });
    this.#presence.sawPoll(request.queue, request.workerId ?? "");
    line.add(poller, isReturning);
    if (this.#isStopping) poller.close();
    else void this.#fill(line);
    return poller;
  }

  #release(runId: string, { seq, claimId }: Hold): void {
    this.#runtime.insist(RUN, runId, "release", { seq, claimId }).catch((err: unknown) => {
      this.#log.warn({ err, runId }, "An undelivered task was not put back, and waits for its timeout");
    });
  }

  #claimFor(poller: Poller, seq: number): Claim {
    const { queue, workerId, leaseMs } = poller.request;
    poller.room--;
    poller.hold();
    return { seq, claimId: this.#runtime.newId(), queue, workerId, leaseMs };
  }

  #settle(line: Line, poller: Poller, handOut: HandOut | undefined): void {
    if (!handOut) poller.room++;
    poller.letGo(handOut);
    if (handOut) return;
    void this.#fill(line);
    line.closeExpired();
  }

  *#board(step: Step, handOffs: HandOff[]): Deciding {
    for (const run of step.subjects.values()) {
      if (!(run instanceof Run) || !run.exists) continue;
      for (const { seq, stage } of run.newlyQueued()) {
        const line = stage?.kind === "queued" ? this.#lines.get(stage.queue) : undefined;
        const poller = line?.isDrained && !line.isReading ? line.next() : undefined;
        if (!line || !poller) continue;
        const request = this.#claimFor(poller, seq);
        const handOff: HandOff = { runId: run.id, line, poller, seq, claimId: request.claimId };
        handOffs.push(handOff);
        handOff.handOut = yield* claim(run, request);
      }
    }
  }

  #handOffs(): Rider {
    const handOffs: HandOff[] = [];
    return {
      board: (step) => this.#board(step, handOffs),
      alight: (outcome) => {
        for (const handOff of handOffs) {
          if (outcome === "unknown") this.#release(handOff.runId, handOff);
          this.#settle(handOff.line, handOff.poller, outcome === "written" ? handOff.handOut : undefined);
        }
      },
    };
  }

  #noticeEntries({ queue }: Changes): void {
    if (queue.put.size === 0) return;
    const queues = new Set(Array.from(queue.put.values(), (entry) => entry.queue));
    for (const id of queues) this.#noticeWork(this.#lines.get(id));
    this.#runtime.store.database.hint([...queues]);
  }

  #noticeWork(line: Line | undefined): void {
    if (!line) return;
    line.isDrained = false;
    void this.#fill(line);
  }

  #lookAgain(): void {
    for (const line of this.#lines.values()) {
      if (line.isIdle) this.#lines.delete(line.queue);
      else if (this.#runtime.store.database.isShared) this.#noticeWork(line);
    }
  }

  /** Claims stored tasks for as long as there are some, and polls with room for them. */
  async #fill(line: Line): Promise<void> {
    if (line.isReading || line.isDrained || !line.next()) return;
    line.isReading = true;
    try {
      do {
        // All the polls that arrive in this turn share one read.
        await new Promise(setImmediate);
        await this.#read(line);
      } while (!line.isDrained && line.next());
    } catch (error) {
      line.isDrained = false;
      for (const poller of line.pollers()) poller.close(error);
    }
    line.isReading = false;
    line.closeExpired();
  }

  async #read(line: Line): Promise<void> {
    const { store, clock } = this.#runtime;
    const pollers: Poller[] = [];
    let room = 0;
    for (const poller of line.pollers()) {
      if (!poller.wantsMore) continue;
      pollers.push(poller);
      if ((room += poller.room) >= MAX_CLAIMS_IN_READ) break;
    }
    if (room === 0) return;

    // Where reserving is a plain read, those that are being claimed come first in it.
    const limit = room + (store.database.isShared ? 0 : line.claiming.size);
    for (const poller of pollers) poller.hold();
    // Set before the read, so that a task which is stored during it is not overlooked.
    line.isDrained = true;
    try {
      const found = await store.queues.reserve(line.queue, limit, clock.now());
      const taskIds = found.filter((taskId) => !line.claiming.has(taskId));
      if (found.length === limit || taskIds.length > room) line.isDrained = false;
      for (const poller of pollers) {
        for (const taskId of taskIds.splice(0, poller.room)) void this.#claim(line, poller, taskId);
      }
    } finally {
      for (const poller of pollers) poller.letGo();
    }
  }

  async #claim(line: Line, poller: Poller, taskId: string): Promise<void> {
    const { runId = "", seq = 0 } = parseTaskId(taskId) ?? {};
    const request = this.#claimFor(poller, seq);
    let handOut: HandOut | undefined;
    line.claiming.add(taskId);
    try {
      handOut = await this.#runtime.send(RUN, runId, "claim", request);
      line.claiming.delete(taskId);
    } catch (error) {
      line.isDrained = false;
      if (isPassing(error)) {
        line.claiming.delete(taskId);
        if (error.code === "UNAVAILABLE") this.#release(runId, request);
        poller.close(error);
      } else {
        this.#log.error({ err: error, taskId }, "A task could not be handed out, and is passed over for now");
        setTimeout(() => line.claiming.delete(taskId) && this.#noticeWork(line), SKIP_BROKEN_MS).unref();
      }
    }
    this.#settle(line, poller, handOut);
  }

  /** Ends every poll, now and from now on. */
  async stop(): Promise<void> {
    this.#isStopping = true;
    for (const line of this.#lines.values()) for (const poller of line.pollers()) poller.close();
    await this.#duty.stop();
  }
}
