import type { Claim, HandOut } from "../engine/hand-outs.ts";
import type { Poller } from "./poller.ts";

/** Room for one task, set aside until it is known whether a task comes. */
export interface Bid extends Pick<Claim, "workerId" | "leaseMs" | "seat"> {
  settle(handOut?: HandOut): void;
}

/** What takes tasks from a queue: one poll, or all the workers that are connected to this node and serve it. */
export interface Taker {
  readonly wantsMore: boolean;
  /** Only while it wants more. */
  bid(): Bid;
  /** The node is stopping, or the queue cannot be read. */
  close(failure?: unknown): void;
}

/** The takers that wait on one queue, and what this node knows of that queue. */
export class Line {
  readonly queue: string;
  /** Nothing is stored in the queue, as far as this node has heard, but what it is claiming. */
  isDrained = false;
  isReading = false;
  /** The ids of the tasks whose claims are on their way. */
  readonly claiming = new Set<string>();
  /** Polls that are out of time, and only wait for a read or a claim. */
  readonly expired = new Set<Poller>();
  /** Workers that have just delivered a result go first: they will not wait, and the others will. */
  readonly #returning = new Set<Taker>();
  readonly #waiting = new Set<Taker>();

  constructor(queue: string) {
    this.queue = queue;
  }

  get isIdle(): boolean {
    return this.#returning.size + this.#waiting.size + this.claiming.size === 0 && !this.isReading;
  }

  add(taker: Taker, isReturning = false): void {
    (isReturning ? this.#returning : this.#waiting).add(taker);
  }

  remove(taker: Taker): void {
    for (const takers of [this.#returning, this.#waiting, this.expired as Set<Taker>]) takers.delete(taker);
  }

  /** In the order in which they are served. */
  *takers(): Generator<Taker> {
    yield* this.#returning;
    yield* this.#waiting;
  }

  next(): Taker | undefined {
    for (const taker of this.#returning) if (taker.wantsMore) return taker;
    for (const taker of this.#waiting) if (taker.wantsMore) return taker;
    return undefined;
  }

  closeExpired(): void {
    if (this.isReading || !this.isDrained) return;
    for (const poller of this.expired) if (!poller.isHeld) poller.close();
  }
}
