import type { Poller } from "./poller.ts";

/** The polls that wait on one queue, and what this node knows of that queue. */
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
  readonly #returning = new Set<Poller>();
  readonly #waiting = new Set<Poller>();

  constructor(queue: string) {
    this.queue = queue;
  }

  get isIdle(): boolean {
    return this.#returning.size + this.#waiting.size + this.claiming.size === 0 && !this.isReading;
  }

  add(poller: Poller, isReturning: boolean): void {
    (isReturning ? this.#returning : this.#waiting).add(poller);
  }

  remove(poller: Poller): void {
    for (const pollers of [this.#returning, this.#waiting, this.expired]) pollers.delete(poller);
  }

  /** In the order in which they are served. */
  *pollers(): Generator<Poller> {
    yield* this.#returning;
    yield* this.#waiting;
  }

  next(): Poller | undefined {
    for (const poller of this.#returning) if (poller.wantsMore) return poller;
    for (const poller of this.#waiting) if (poller.wantsMore) return poller;
    return undefined;
  }

  closeExpired(): void {
    if (this.isReading || !this.isDrained) return;
    for (const poller of this.expired) if (!poller.isHeld) poller.close();
  }
}
