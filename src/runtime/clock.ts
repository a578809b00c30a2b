import type { Store } from "../store/store.ts";

/** The database's time. Where it is another machine's, a wrong or corrected clock on this one changes nothing. */
export class Clock {
  readonly #database: Store["database"];
  #offset = -Infinity;

  constructor(database: Store["database"]) {
    this.#database = database;
  }

  now(): number {
    return this.#database.isShared ? Math.floor(performance.now() + this.#offset) : Date.now();
  }

  /** The database read its clock between the question and the answer. The offset moves only if it is outside that range. */
  async synchronize(): Promise<void> {
    const asked = performance.now();
    const time = await this.#database.now();
    this.#offset = Math.min(Math.max(this.#offset, time - performance.now()), time + 1 - asked);
  }
}
