import type { HandOut } from "../engine/hand-outs.ts";
import type { Bid, Taker } from "./line.ts";

export interface PollRequest {
  queue: string;
  count: number;
  workerId?: string;
  /** For effects, whose claims last this long unless they are renewed. */
  leaseMs?: number;
}

/** One long poll. It ends as soon as it has a task, and no further claim for it is on its way. */
export class Poller implements Taker {
  readonly request: PollRequest;
  readonly handOuts: Promise<HandOut[]>;
  /** How many more tasks may be claimed for it. */
  room: number;
  readonly #bid: Bid;
  readonly #giveBack: (handOut: HandOut) => void;
  readonly #onEnd: () => void;
  #taken: HandOut[] = [];
  #holds = 0;
  #state: "open" | "closing" | "ended" = "open";
  #isAbandoned = false;
  #failure: unknown;
  #resolve!: (handOuts: HandOut[]) => void;
  #reject!: (error: unknown) => void;

  constructor(request: PollRequest, giveBack: (handOut: HandOut) => void, onEnd: () => void) {
    this.request = request;
    this.room = request.count;
    this.#bid = { workerId: request.workerId, leaseMs: request.leaseMs, settle: (handOut) => this.#settle(handOut) };
    this.#giveBack = giveBack;
    this.#onEnd = onEnd;
    this.handOuts = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  get isOpen(): boolean {
    return this.#state === "open";
  }

  get wantsMore(): boolean {
    return this.isOpen && this.room > 0;
  }

  get isHeld(): boolean {
    return this.#holds > 0;
  }

  /** It does not end while a bid is open. */
  bid(): Bid {
    this.room--;
    this.#holds++;
    return this.#bid;
  }

  #settle(handOut?: HandOut): void {
    this.#holds--;
    if (!handOut) this.room++;
    if (handOut && this.#isAbandoned) this.#giveBack(handOut);
    else if (handOut) this.#taken.push(handOut);
    if (handOut || this.#state === "closing") this.close();
  }

  /** It fails with `failure` unless it has tasks to deliver. */
  close(failure?: unknown): void {
    if (this.#state === "ended") return;
    this.#failure ??= failure;
    this.#state = this.#holds > 0 ? "closing" : "ended";
    if (this.#holds > 0) return;
    this.#onEnd();
    if (this.#taken.length === 0 && this.#failure && !this.#isAbandoned) this.#reject(this.#failure);
    else this.#resolve(this.#taken);
  }

  /** The reply will not reach the worker, so its tasks go back to the queue. */
  abandon(): void {
    this.#isAbandoned = true;
    this.#taken.forEach(this.#giveBack);
    this.#taken = [];
    this.close();
  }
}
