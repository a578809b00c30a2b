import type { Logger } from "pino";
import { isPassing } from "../model/errors.ts";

/** Background work that is done again and again, never twice at once, until it is stopped. */
export class Duty {
  readonly #finished: Promise<void>;
  #isStopped = false;
  #isWanted = false;
  #wake: (() => void) | undefined;

  /** `work` may return how many milliseconds to rest, if that is less than `everyMs`. */
  constructor(name: string, everyMs: number, log: Logger, work: () => Promise<number | void> | number | void) {
    this.#finished = (async () => {
      let isFailing = false;
      // Its owner is still being constructed.
      await Promise.resolve();
      while (!this.#isStopped) {
        this.#isWanted = false;
        let restMs = everyMs;
        try {
          restMs = Math.min(restMs, (await work()) ?? restMs);
          if (isFailing) log.info(`${name} works again`);
          isFailing = false;
        } catch (error) {
          if (!isFailing) log.error(isPassing(error) ? { cause: error.message } : { err: error }, `${name} failed`);
          isFailing = true;
        }
        await (this.#isWanted && !isFailing ? new Promise(setImmediate) : this.#rest(restMs));
      }
    })();
  }

  #rest(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, this.#isStopped ? 0 : ms);
      this.#wake = () => {
        this.#wake = undefined;
        clearTimeout(timer);
        setImmediate(resolve);
      };
    });
  }

  /** Does the work once more, as soon as can be. */
  hurry(): void {
    this.#isWanted = true;
    this.#wake?.();
  }

  stop(): Promise<void> {
    this.#isStopped = true;
    this.#wake?.();
    return this.#finished;
  }
}
