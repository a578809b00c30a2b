import type { Changes } from "../engine/changes.ts";
import { isPassing } from "../model/errors.ts";
import type { Store } from "../store/store.ts";

/** Keeps one transaction short enough that the thread, or the rows it locks, are not held for long. */
const MAX_STEPS = 500;

interface Waiting {
  changes: Changes;
  resolve(isWritten: boolean): void;
  reject(error: unknown): void;
}

/** Group commit: every step that is ready shares one transaction, and so one flush to disk. */
export class Committer {
  readonly #store: Store;
  readonly #onFlush: (ms: number) => void;
  readonly #waiting: Waiting[] = [];
  #isBusy = false;

  constructor(store: Store, onFlush: (ms: number) => void) {
    this.#store = store;
    this.#onFlush = onFlush;
  }

  /** Resolves to false if the step was stale, and nothing of it was written. */
  commit(changes: Changes): Promise<boolean> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ changes, resolve, reject });
      if (!this.#isBusy) void this.#drain();
    });
  }

  async #drain(): Promise<void> {
    this.#isBusy = true;
    while (this.#waiting.length > 0) {
      // The first turn ends the requests at hand. The second lets in the claims that they have caused.
      await new Promise(setImmediate);
      await new Promise(setImmediate);
      await this.#write(this.#waiting.splice(0, MAX_STEPS));
    }
    this.#isBusy = false;
  }

  async #write(batch: Waiting[]): Promise<void> {
    try {
      const began = performance.now();
      const written = await this.#store.commit(batch.map(({ changes }) => changes));
      this.#onFlush(performance.now() - began);
      for (const step of batch) step.resolve(written.has(step.changes));
    } catch (error) {
      if (batch.length === 1 || isPassing(error)) return batch.forEach((step) => step.reject(error));
      // One bad step fails alone.
      await this.#write(batch.splice(0, batch.length >> 1));
      await this.#write(batch);
    }
  }
}
