import { Piscina } from "piscina";
import { extended } from "../../model/extended.ts";
import type { Job, Reply } from "./job.ts";
import { type Claim, Turns } from "./turns.ts";

const BACKGROUND_IDLE_MS = 30_000;

interface LaneOptions {
  file: URL;
  threads: number;
  jobsPerThread: number;
  /** Background threads have a low priority, and end when they have been idle for a while. */
  background: boolean;
}

/** Some sandbox threads and the line for them. Jobs are run from within `inTurn`. */
export class Lane {
  readonly #options: LaneOptions;
  readonly #turns: Turns;
  #pool: Piscina | undefined;
  #closedBy: Error | undefined;

  constructor(options: LaneOptions) {
    this.#options = options;
    this.#turns = new Turns(options.threads * options.jobsPerThread);
  }

  inTurn<T>(claim: Claim, work: () => Promise<T>): Promise<T> {
    return this.#turns.take(claim, work);
  }

  /** An abort ends the job's thread. */
  async run(job: Job, signal?: AbortSignal): Promise<Reply> {
    if (this.#closedBy) throw this.#closedBy;
    this.#pool ??= startPool(this.#options);
    try {
      return (await this.#pool.run(job, { signal: signal ?? null })) as Reply;
    } catch (error) {
      signal?.throwIfAborted();
      throw this.#closedBy ?? error;
    }
  }

  /** Undefined if the job was sent behind a copy that took long. It must line up again, to let other scripts by. */
  runUnlessHeldUp(job: Job, shape: string): Promise<Reply | undefined> {
    return this.run(extended(job, { sent: { shape, at: process.hrtime.bigint() } }));
  }

  async close(reason: Error): Promise<void> {
    this.#closedBy = reason;
    await this.#pool?.destroy();
  }
}

function startPool({ file, threads, jobsPerThread, background }: LaneOptions): Piscina {
  return new Piscina({
    filename: file.href,
    minThreads: background ? 0 : threads,
    maxThreads: threads,
    concurrentTasksPerWorker: jobsPerThread,
    idleTimeout: BACKGROUND_IDLE_MS,
    workerData: { background },
    env: {},
    recordTiming: false,
  });
}
