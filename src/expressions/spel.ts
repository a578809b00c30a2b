/** A subset of Spring's expression language. Every value in it is JSON, so nothing of the host can be reached. */
import { DownbeatError } from "../model/errors.ts";
import type { Json, JsonObject } from "../model/json.ts";
import { Budget } from "./json-path/budget.ts";
import { evaluate } from "./spel/evaluate.ts";
import { parse } from "./spel/parse.ts";
import { SpelError } from "./spel/syntax.ts";

function explain(source: string, error: unknown): string {
  if (!(error instanceof SpelError)) throw error;
  if (error.at === undefined) return `SpEL: ${error.message}`;
  return `SpEL at ${error.at < source.length ? `character ${error.at + 1}` : "its end"}: ${error.message}`;
}

export function evaluateSpel(source: string, variables: JsonObject): Json {
  const budget = new Budget((steps) => new SpelError(`it takes more than ${steps} steps on this data`));
  try {
    const result = evaluate(parse(source), { variables, current: variables, budget });
    budget.spendOnValue(result);
    return result;
  } catch (error) {
    throw new DownbeatError("INVALID", explain(source, error));
  }
}

/** What is wrong with an expression whatever its variables hold, and where. */
export function spelProblem(source: string): string | undefined {
  try {
    parse(source);
    return undefined;
  } catch (error) {
    return explain(source, error);
  }
}
