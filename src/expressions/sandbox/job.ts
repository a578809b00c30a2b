/** What passes between the server and a sandbox thread. Values travel as JSON text, which keeps every digit. */

import type { Script } from "../../model/script.ts";

/** A script that ends within this time holds nobody up. */
export const QUICK_MS = 5;
/** Quick scripts are sent ahead, or each would wait for a turn of the server's event loop. */
export const SENT_AHEAD = 16;

export interface Job {
  language: Script["language"];
  source: string;
  /** Without an input the source is only compiled. */
  input?: string;
  limitMs: number;
  /** With this, the job comes back unrun if another of its shape has taken long since it was sent. */
  sent?: { shape: string; at: bigint };
}

export type Outcome = { kind: "json"; text: string } | { kind: "error"; message: string } | { kind: "timeout" };

export interface Reply {
  outcome: Outcome;
  elapsedMs: number;
}

/** One WebAssembly instance of a language. */
export interface Interpreter {
  /** If this throws or is cut short, the instance is corrupt. */
  evaluate(job: Job): Outcome;
  /** False once a script has left it large or damaged. */
  readonly reusable: boolean;
}
