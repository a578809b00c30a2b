/** The server as a worker of its own: it takes effects from their queue, under a lease that it keeps renewing. */
import type { Logger } from "pino";
import { RUN } from "../engine/decide.ts";
import type { EffectResult, HandOut } from "../engine/hand-outs.ts";
import { isPassing, messageOf } from "../model/errors.ts";
import { LIMITS } from "../model/limits.ts";
import { parseQueueId } from "../model/queue.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { Duty } from "./duty.ts";
import type { Runtime } from "./runtime.ts";

/** How long an effect waits for another node when its own has died. */
const LEASE_MS = 6000;
const RENEW_EVERY_MS = LEASE_MS / 4;
const AFTER_FAILURE_MS = 1000;
const MAX_AT_ONCE = 256;

export interface Effect {
  queue: string;
  /** May be called more than once for a task. It must stop when the signal aborts. */
  perform(handOut: HandOut, signal: AbortSignal): Promise<EffectResult>;
}

export interface EffectParts {
  runtime: Runtime;
  dispatcher: Dispatcher;
  nodeName: string;
  log: Logger;
}

export class EffectRunner {
  readonly #effect: Effect;
  readonly #parts: EffectParts;
  readonly #running = new Map<AbortController, Promise<void>>();
  readonly #duty: Duty;

  constructor(effect: Effect, parts: EffectParts) {
    this.#effect = effect;
    this.#parts = parts;
    this.#duty = new Duty(`Taking ${parseQueueId(effect.queue).type} effects`, AFTER_FAILURE_MS, parts.log, () =>
      this.#take(),
    );
  }

  async #take(): Promise<void> {
    const count = MAX_AT_ONCE - this.#running.size;
    if (count === 0) return;
    const request = { queue: this.#effect.queue, count, workerId: this.#parts.nodeName, leaseMs: LEASE_MS };
    for (const handOut of await this.#parts.dispatcher.poll(request, LIMITS.pollTimeoutMs).handOuts) {
      const controller = new AbortController();
      const finished = this.#run(handOut, controller).catch((err: unknown) => {
        this.#parts.log.warn(
          { err, taskId: handOut.task.taskId },
          "An effect's result was not stored, so it runs again",
        );
      });
      this.#running.set(
        controller,
        finished.finally(() => {
          if (this.#running.size === MAX_AT_ONCE) this.#duty.hurry();
          this.#running.delete(controller);
        }),
      );
    }
    this.#duty.hurry();
  }

  async #run(handOut: HandOut, controller: AbortController): Promise<void> {
    const { runtime } = this.#parts;
    const { seq, claimId, task } = handOut;
    const runId = task.workflowInstanceId;
    const renewal = setInterval(() => {
      runtime.send(RUN, runId, "renew", { seq, claimId, leaseMs: LEASE_MS }).then(
        (isWanted) => isWanted || controller.abort(),
        // If the lease lapses meanwhile, the next renewal says so.
        () => {},
      );
    }, RENEW_EVERY_MS);

    try {
      const result = await this.#perform(handOut, controller.signal);
      if (result) await runtime.insist(RUN, runId, "effectDone", { seq, claimId, result });
      else await runtime.send(RUN, runId, "release", { seq, claimId });
    } finally {
      clearInterval(renewal);
    }
  }

  /** Returns nothing if it was cut short. */
  async #perform(handOut: HandOut, signal: AbortSignal): Promise<EffectResult | undefined> {
    try {
      return await this.#effect.perform(handOut, signal);
    } catch (error) {
      if (signal.aborted || isPassing(error)) return undefined;
      this.#parts.log.error({ err: error, taskId: handOut.task.taskId }, "An effect failed unexpectedly");
      return { outcome: { status: "FAILED", output: {}, reason: messageOf(error) } };
    }
  }

  /** Lets the effects in hand finish within the grace period, and hands the others back. Its poll ends with the dispatcher. */
  async stop(graceMs: number): Promise<void> {
    await this.#duty.stop();
    const deadline = setTimeout(() => this.#running.forEach((_, controller) => controller.abort()), graceMs);
    await Promise.all(this.#running.values());
    clearTimeout(deadline);
  }
}
