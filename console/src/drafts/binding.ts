import { type Path, idOf } from "../graph/outline.ts";
import type { Json } from "../sdk.ts";
import type { Draft } from "./draft.ts";
import { startsWith, valueAt, withValue } from "./json-paths.ts";

export interface FieldProblem {
  path: Path;
  message: string;
}

/** One place in a draft, for a field to show and change. Nothing is written until its user changes it. */
export interface Binding {
  value: Json | undefined;
  /** What the server says is wrong here, or anywhere inside. */
  problem: string | undefined;
  at: (...keys: Path) => Binding;
  /** A step of its own for undo. `undefined` removes the value. */
  set: (value: Json | undefined) => void;
  /** Like `set`, but a run of keystrokes is one step. */
  type: (value: Json | undefined) => void;
}

export function bind(draft: Draft, problems: readonly FieldProblem[], path: Path = []): Binding {
  const write = (value: Json | undefined, field?: string): void =>
    draft.change((whole) => ({ value: withValue(whole, path, value) }), field);
  return {
    value: valueAt(draft.value, path),
    problem: problems.find((problem) => startsWith(problem.path, path))?.message,
    at: (...keys) => bind(draft, problems, [...path, ...keys]),
    set: (value) => write(value),
    type: (value) => write(value, idOf(path)),
  };
}
