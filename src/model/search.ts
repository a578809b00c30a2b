import type { Scope } from "./owner.ts";

export type Comparison = "=" | "!=" | "<" | "<=" | ">" | ">=" | "IN" | "CONTAINS" | "STARTS_WITH" | "IS_NULL";

export type Condition =
  | { all: Condition[] }
  | { any: Condition[] }
  | { not: Condition }
  | { field: string; comparison: Comparison; values: string[] };

export interface Search extends Scope {
  where: Condition;
  /** Text to find anywhere, in any case. */
  freeText?: string;
  sort: { field: string; descending: boolean }[];
  start: number;
  size: number;
}

export function compare(field: string, comparison: Comparison, ...values: (string | number)[]): Condition {
  return { field, comparison, values: values.map(String) };
}

/** Leaves out the conditions that are absent. */
export function allOf(...conditions: (Condition | false | undefined | "")[]): Condition {
  return { all: conditions.filter((condition) => typeof condition === "object") };
}
