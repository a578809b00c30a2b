/** The worker gives up this much earlier than the server, so that handlers are told before their tasks move. */
const MARGIN_MS = 1000;

/** A clock that nobody sets. */
export const now = (): number => Math.floor(performance.now());

/** How long the server is sure to leave this worker's tasks with it. */
export class Lease {
  lengthMs = 0;
  readonly #onLapse: () => void;
  #until = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(onLapse: () => void) {
    this.#onLapse = onLapse;
  }

  get isHeld(): boolean {
    return now() < this.#until;
  }

  /** `sent` is when the worker sent what has now been answered. */
  renew(sent: number): void {
    this.#until = Math.max(this.#until, sent + this.lengthMs - MARGIN_MS);
    this.#watch();
  }

  #watch(): void {
    clearTimeout(this.#timer);
    // After a blocked event loop timers come first, and an answer may be waiting to be read.
    const timer = setTimeout(() => setImmediate(() => this.#check(timer)), Math.max(this.#until - now(), 0));
    this.#timer = timer;
  }

  #check(timer: NodeJS.Timeout): void {
    if (timer !== this.#timer) return;
    if (this.isHeld) this.#watch();
    else this.#onLapse();
  }

  end(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
