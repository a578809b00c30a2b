import type { Json } from "../../model/json.ts";
import type { PathFunction } from "./functions.ts";
import type { Operator } from "./operators.ts";

export interface Path {
  /** The leading plain property names: for `a.output['x'][0].y`, a, output and x. */
  readonly keys: readonly string[];
  /** What follows the keys. */
  readonly steps: readonly Step[];
  /** The `$…` paths in its filters and arguments, at any depth. They read from the root too. */
  readonly references: readonly Path[];
}

export type Step = Selector | Call;

export type Selector =
  | { kind: "key"; key: string }
  | { kind: "index"; index: number }
  /** `['a','b']` at the end of a path: one object with those keys. */
  | { kind: "pick"; keys: string[] }
  | { kind: "union"; members: (string | number)[] }
  | { kind: "slice"; from: number | undefined; to: number | undefined }
  | { kind: "wildcard" }
  | { kind: "filter"; condition: Condition }
  /** `..`: the value and every list or object inside it. */
  | { kind: "scan" };

export interface Call {
  kind: "call";
  callee: PathFunction;
  args: Operand[];
}

export type Operand = { kind: "literal"; value: Json } | PathOperand;

export interface PathOperand {
  kind: "path";
  from: "$" | "@";
  path: Path;
}

export type Condition =
  | { kind: "and" | "or"; conditions: Condition[] }
  | { kind: "not"; condition: Condition }
  | { kind: "exists"; operand: PathOperand }
  | { kind: "compare"; left: Operand; operator: Operator; right: Operand };
