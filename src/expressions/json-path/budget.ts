import { DownbeatError } from "../../model/errors.ts";
import { isJsonObject, type Json } from "../../model/json.ts";

const MAX_STEPS = 3_000_000;
const CHARACTERS_PER_STEP = 16;

const pathTooLarge = (steps: string): DownbeatError =>
  new DownbeatError(
    "TOO_LARGE",
    `The path takes more than ${steps} steps on this data. Narrow it, or use a script or jq.`,
  );

/** Paths and SpEL run on the server's own thread, so one read may only do so much. */
export class Budget {
  readonly #refusal: (steps: string) => Error;
  #left = MAX_STEPS;

  constructor(refusal: (steps: string) => Error = pathTooLarge) {
    this.#refusal = refusal;
  }

  spend(steps: number): void {
    this.#left -= steps;
    if (this.#left < 0) throw this.#refusal(MAX_STEPS.toLocaleString("en"));
  }

  spendOnText(text: string): void {
    this.spend(1 + text.length / CHARACTERS_PER_STEP);
  }

  /** Charges for all that a value holds. Matches may overlap, so a short list of them can be vast once written. */
  spendOnValue(value: Json): void {
    const pending = [value];
    for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
      if (Array.isArray(next)) {
        this.spend(next.length);
        for (const item of next) pending.push(item);
      } else if (isJsonObject(next)) {
        for (const key of Object.keys(next)) {
          this.spendOnText(key);
          pending.push(next[key] ?? null);
        }
      } else if (typeof next === "string") {
        this.spendOnText(next);
      } else if (typeof next === "object" && next !== null) {
        this.spendOnText(next.text);
      }
    }
  }
}
