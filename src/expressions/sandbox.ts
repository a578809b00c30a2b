import { LRUCache } from "lru-cache";
import { DownbeatError } from "../model/errors.ts";
import { parseJson, stringifyJson } from "../model/json.ts";
import type { Script, ScriptResult } from "../model/script.ts";
import { type Job, type Outcome, QUICK_MS, SENT_AHEAD } from "./sandbox/job.ts";
import { Lane } from "./sandbox/lane.ts";

const THREAD_FILE = new URL("../../dist/expressions/sandbox/thread.js", import.meta.url);

const TRY_MS = 20;
/** How long the copies of a script that missed its try go straight to the slow lane. */
const SLOW_FOR_MS = 5000;
const SLOW_THREADS = 3;
const LITERAL_OR_ID = /'[^']*'|"[^"]*"|\d[\da-f.-]*/g;

/** How the last try of a shape went: it held nobody up, it ended in time, or it ran out of time. */
type Pace = "quick" | "inTime" | "slow";

/** Runs users' JavaScript and jq on worker threads, which start when they are first needed. */
export class Sandbox {
  readonly #limitMs: number;
  readonly #quickLanes: Record<Script["language"], Lane> = { javascript: quickLane(), jq: quickLane() };
  readonly #slowLane = new Lane({ file: THREAD_FILE, threads: SLOW_THREADS, jobsPerThread: 1, background: true });
  readonly #paces = new LRUCache<string, Pace>({
    max: 10_000,
    maxSize: 16_000_000,
    sizeCalculation: (_pace, shape) => shape.length,
  });

  constructor({ limitMs = 4000 }: { limitMs?: number } = {}) {
    this.#limitMs = limitMs;
  }

  /** The short first try. After a timeout the script belongs in the slow lane, `run`. */
  async tryQuickly(script: Script): Promise<ScriptResult> {
    const lane = this.#quickLanes[script.language];
    const shape = shapeOf(script);
    const share = (): number => (this.#paces.get(shape) === "quick" ? SENT_AHEAD : 1);
    while (this.#paces.get(shape) !== "slow") {
      const outcome = await lane.inTurn({ shape, share }, () => this.#tryOnce(lane, script, shape));
      if (outcome) return resultOf(outcome);
    }
    return { kind: "timeout" };
  }

  /** The slow lane, with the full limit. Rejects with the signal's reason when it is aborted. */
  async run(script: Script, signal?: AbortSignal): Promise<ScriptResult> {
    const lane = this.#slowLane;
    const shape = shapeOf(script);
    // Copies of one script never take the last thread.
    const { outcome, elapsedMs } = await lane.inTurn({ shape, share: () => SLOW_THREADS - 1, signal }, () =>
      lane.run(jobOf(script, this.#limitMs), signal),
    );
    if (outcome.kind !== "timeout" && elapsedMs < QUICK_MS) this.#paces.set(shape, "quick");
    return resultOf(outcome);
  }

  /** What is wrong with the source, or undefined if it compiles. Nothing of it runs. */
  async checkSyntax(language: Script["language"], source: string): Promise<string | undefined> {
    const compile = async (lane: Lane, limitMs: number): Promise<Outcome> => {
      const reply = await lane.inTurn({ shape: "syntax", share: () => 1 }, () =>
        lane.run({ language, source, limitMs }),
      );
      return reply.outcome;
    };
    let outcome = await compile(this.#quickLanes[language], TRY_MS);
    if (outcome.kind === "timeout") outcome = await compile(this.#slowLane, this.#limitMs);
    if (outcome.kind === "timeout") return `The script takes more than ${this.#limitMs} ms to compile`;
    return outcome.kind === "error" ? outcome.message : undefined;
  }

  /** Ends the threads. Calls that are still open, and later ones, reject with UNAVAILABLE. */
  async close(): Promise<void> {
    const reason = new DownbeatError("UNAVAILABLE", "The server is shutting down");
    await Promise.all([...Object.values(this.#quickLanes), this.#slowLane].map((lane) => lane.close(reason)));
  }

  /** Undefined if the script did not end. Its pace then says whether to try again. */
  async #tryOnce(lane: Lane, script: Script, shape: string): Promise<Outcome | undefined> {
    if (this.#paces.get(shape) === "slow") return undefined;
    const reply = await lane.runUnlessHeldUp(jobOf(script, Math.min(TRY_MS, this.#limitMs)), shape);
    if (!reply) return undefined;

    if (reply.outcome.kind !== "timeout") {
      this.#paces.set(shape, reply.elapsedMs < QUICK_MS ? "quick" : "inTime");
      return reply.outcome;
    }
    // A busy machine can make any script miss a try, so one that made its last gets another.
    const madeLastTry = this.#paces.has(shape) && this.#paces.get(shape) !== "slow";
    if (madeLastTry) this.#paces.delete(shape);
    else this.#paces.set(shape, "slow", { ttl: SLOW_FOR_MS });
    return undefined;
  }
}

function quickLane(): Lane {
  return new Lane({ file: THREAD_FILE, threads: 1, jobsPerThread: SENT_AHEAD, background: false });
}

/** Copies of a script differ where `${…}` has put values into the source. Their shape is the same. */
function shapeOf({ language, source }: Script): string {
  return `${language}:${source.replace(LITERAL_OR_ID, "")}`;
}

function jobOf({ language, source, input }: Script, limitMs: number): Job {
  return { language, source, input: stringifyJson(input), limitMs };
}

function resultOf(outcome: Outcome): ScriptResult {
  return outcome.kind === "json" ? { kind: "value", value: parseJson(outcome.text) } : outcome;
}
