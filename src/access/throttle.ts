/** Slows the guessing of passwords, on each node by itself. */
import { LRUCache } from "lru-cache";
import { DownbeatError } from "../model/errors.ts";

const WINDOW_MS = 60_000;
/** Wrong passwords a minute. One address alone cannot reach a user's limit, and so cannot lock the user out. */
const MOST = { pair: 5, address: 30, user: 100 };

export class Throttle {
  readonly #failures = new LRUCache<string, { count: number }>({ max: 100_000, ttl: WINDOW_MS });

  readonly #lastInLine = new Map<string, Promise<unknown>>();

  /** Attempts at one user from one address take turns, so that a burst of right passwords is not taken for guessing. */
  attempt(user: string, address: string, check: () => Promise<boolean>): Promise<boolean> {
    const key = `${address} ${user}`;
    const count = (): Promise<boolean> => this.#count(user, address, check);
    const turn = Promise.resolve(this.#lastInLine.get(key)).then(count, count);
    this.#lastInLine.set(key, turn);
    return turn.finally(() => this.#lastInLine.get(key) === turn && this.#lastInLine.delete(key));
  }

  /** An attempt counts from its start, so that many at once gain nothing, and is taken back if it succeeds. */
  async #count(user: string, address: string, check: () => Promise<boolean>): Promise<boolean> {
    const keys = [
      [`pair ${address} ${user}`, MOST.pair],
      [`address ${address}`, MOST.address],
      [`user ${user}`, MOST.user],
    ] as const;
    for (const [key, most] of keys) {
      if ((this.#failures.get(key)?.count ?? 0) < most) continue;
      const seconds = Math.ceil(this.#failures.getRemainingTTL(key) / 1000) || 1;
      const error = new DownbeatError("OVERLOADED", `Too many failed attempts; try again in ${seconds} seconds`);
      throw Object.assign(error, { retryAfterSeconds: seconds });
    }
    const counters = keys.map(([key]) => {
      const counter = this.#failures.get(key) ?? { count: 0 };
      if (counter.count++ === 0) this.#failures.set(key, counter);
      return counter;
    });
    const isRight = await check();
    if (isRight) for (const counter of counters) counter.count--;
    return isRight;
  }
}
