/** Who has polled which queue, and when. Polls are far too many to write, so they reach the database now and then. */
import type { Logger } from "pino";
import { type Answer, after } from "../model/answer.ts";
import { isPassing } from "../model/errors.ts";
import type { Poll } from "../store/queues.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "./clock.ts";
import { Duty } from "./duty.ts";

const SAVE_EVERY_MS = 2000;
const FORGET_EVERY_MS = 3_600_000;
const REMEMBER_MS = 7 * 86_400_000;

export class Presence {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #duties: Duty[];
  /** By queue, then by worker. */
  readonly #unsaved = new Map<string, Map<string, number>>();

  constructor(store: Store, clock: Clock, log: Logger) {
    this.#store = store;
    this.#clock = clock;
    this.#duties = [
      new Duty("Saving polls", SAVE_EVERY_MS, log, () => this.#save()),
      new Duty("Forgetting old polls", FORGET_EVERY_MS, log, () =>
        store.queues.forgetPollsBefore(clock.now() - REMEMBER_MS),
      ),
    ];
  }

  sawPoll(queue: string, workerId: string): void {
    let workers = this.#unsaved.get(queue);
    if (!workers) this.#unsaved.set(queue, (workers = new Map()));
    workers.set(workerId, this.#clock.now());
  }

  /** 0 if no worker has polled it lately. */
  lastPoll(queue: string): Answer<number> {
    return after(this.#store.queues.lastPoll(queue), (stored) => {
      let latest = stored;
      for (const time of this.#unsaved.get(queue)?.values() ?? []) latest = Math.max(latest, time);
      return latest;
    });
  }

  /** One for each worker and queue, oldest first. */
  async pollsSince(time: number): Promise<Poll[]> {
    const unsaved = this.#unsavedPolls();
    const polls = [...(await this.#store.queues.pollsSince(time)), ...unsaved].sort((a, b) => a.time - b.time);
    return [...new Map(polls.map((poll) => [poll.queue + poll.workerId, poll])).values()].sort(
      (a, b) => a.time - b.time,
    );
  }

  #unsavedPolls(): Poll[] {
    return [...this.#unsaved].flatMap(([queue, workers]) =>
      [...workers].map(([workerId, time]) => ({ queue, workerId, time })),
    );
  }

  async #save(): Promise<void> {
    const polls = this.#unsavedPolls();
    if (polls.length === 0) return;
    try {
      await this.#store.queues.savePolls(polls);
    } finally {
      // Also after a failure, so that they cannot pile up while the database is away.
      for (const { queue, workerId, time } of polls) {
        const workers = this.#unsaved.get(queue);
        if (workers?.get(workerId) === time) workers.delete(workerId);
        if (workers?.size === 0) this.#unsaved.delete(queue);
      }
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.#duties.map((duty) => duty.stop()));
    await this.#save().catch((error: unknown) => (isPassing(error) ? undefined : Promise.reject(error)));
  }
}
