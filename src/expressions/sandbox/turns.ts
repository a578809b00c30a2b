export interface Claim {
  /** Claims of one shape wait in one line. */
  shape: string;
  /** How many places that shape may hold at once, asked when this claim is first in line. */
  share: () => number;
  signal?: AbortSignal | undefined;
}

interface Line {
  holding: number;
  waiting: Set<{ share: () => number; admit: () => void }>;
}

/** A fixed number of places, given to each line in turn, so that a long line delays only itself. */
export class Turns {
  /** In the order of their next turns. */
  readonly #lines = new Map<string, Line>();
  #free: number;

  constructor(places: number) {
    this.#free = places;
  }

  async take<T>(claim: Claim, work: () => Promise<T>): Promise<T> {
    claim.signal?.throwIfAborted();
    const line = this.#lines.get(claim.shape) ?? { holding: 0, waiting: new Set() };
    this.#lines.set(claim.shape, line);
    await this.#wait(line, claim);
    try {
      return await work();
    } finally {
      line.holding--;
      this.#free++;
      this.#sendToBack(claim.shape, line);
      this.#admitNext();
    }
  }

  #wait(line: Line, { shape, share, signal }: Claim): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        line.waiting.delete(waiter);
        this.#sendToBack(shape, line);
        reject(signal?.reason);
      };
      const admit = (): void => {
        signal?.removeEventListener("abort", leave);
        resolve();
      };
      const waiter = { share, admit };
      signal?.addEventListener("abort", leave, { once: true });
      line.waiting.add(waiter);
      this.#admitNext();
    });
  }

  #admitNext(): void {
    // A line that is sent to the back comes round again in this same loop.
    for (const [shape, line] of this.#lines) {
      if (this.#free === 0) return;
      const [first] = line.waiting;
      if (!first || line.holding >= first.share()) continue;
      line.waiting.delete(first);
      line.holding++;
      this.#free--;
      this.#sendToBack(shape, line);
      first.admit();
    }
  }

  #sendToBack(shape: string, line: Line): void {
    this.#lines.delete(shape);
    if (line.holding > 0 || line.waiting.size > 0) this.#lines.set(shape, line);
  }
}
