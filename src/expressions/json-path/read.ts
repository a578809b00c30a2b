import { isJsonObject, type Json } from "../../model/json.ts";
import { Budget } from "./budget.ts";
import type { Call, Condition, Operand, Path, PathOperand, Selector } from "./syntax.ts";

/** What a path has matched so far. Past a wildcard, scan, slice, union or filter, the result is the whole list. */
interface Matches {
  values: Json[];
  isList: boolean;
}

/** The value at `path`, or null if there is none. Throws only TOO_LARGE, for a read past its budget. */
export function readPath(path: Path, root: Json): Json {
  if (path.steps.length === 0) return descend(root, path.keys) ?? null;
  return new Reader(root).read(path);
}

class Reader {
  readonly #root: Json;
  readonly #budget = new Budget();
  /** A `$…` in a filter is the same for every item. */
  readonly #references = new Map<Path, Matches>();

  constructor(root: Json) {
    this.#root = root;
  }

  read(path: Path): Json {
    const matches = this.#follow(path, this.#root);
    if (matches.isList) this.#budget.spendOnValue(matches.values);
    return resultOf(matches);
  }

  #follow(path: Path, from: Json): Matches {
    this.#budget.spend(1 + path.keys.length + path.steps.length);
    const start = descend(from, path.keys);
    let matches: Matches = { values: start === undefined ? [] : [start], isList: false };
    let scanned = false;
    for (const step of path.steps) {
      matches = step.kind === "call" ? this.#call(step, matches) : this.#selectAll(step, matches, scanned);
      scanned = step.kind === "scan";
    }
    return matches;
  }

  #selectAll(selector: Selector, matches: Matches, scanned: boolean): Matches {
    const values: Json[] = [];
    for (const value of matches.values) {
      // A scan yields the objects in a list as well as the list, and a filter must see each of them once.
      const repeats = scanned && selector.kind === "filter" && Array.isArray(value);
      const selected = this.#select(selector, repeats ? value.filter((item) => !isJsonObject(item)) : value);
      this.#budget.spend(1 + selected.length);
      for (const found of selected) if (found !== undefined) values.push(found);
    }
    const selectsOne = selector.kind === "key" || selector.kind === "index" || selector.kind === "pick";
    return { values, isList: matches.isList || !selectsOne };
  }

  #select(selector: Selector, value: Json): (Json | undefined)[] {
    switch (selector.kind) {
      case "key":
        return [childOf(value, selector.key)];
      case "index":
        return [childOf(value, selector.index)];
      case "union":
        return selector.members.map((member) => childOf(value, member));
      case "pick":
        this.#budget.spend(selector.keys.length);
        return [pick(value, selector.keys)];
      case "slice":
        return Array.isArray(value) ? value.slice(selector.from, selector.to) : [];
      case "wildcard":
        return childrenOf(value);
      case "scan":
        return this.#containersIn(value);
      case "filter": {
        const candidates = Array.isArray(value) ? value : isJsonObject(value) ? [value] : [];
        return candidates.filter((candidate) => this.#holds(selector.condition, candidate));
      }
    }
  }

  /** In document order, and without recursion, since data may be nested deeper than the stack. */
  #containersIn(value: Json): Json[] {
    const containers: Json[] = [];
    const pending = isContainer(value) ? [value] : [];
    for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
      containers.push(next);
      const children = childrenOf(next);
      this.#budget.spend(children.length);
      for (const child of children.filter(isContainer).reverse()) pending.push(child);
    }
    return containers;
  }

  #call({ callee, args }: Call, { values, isList }: Matches): Matches {
    const apply = (value: Json): Json => {
      const given = args.map((arg) => this.#valueOf(arg, value));
      this.#budget.spend(1 + given.length);
      return callee.apply(value, given, this.#budget);
    };
    if (isList && callee.takesList && !values.some(Array.isArray)) return { values: [apply(values)], isList: false };
    return { values: values.map(apply), isList };
  }

  #holds(condition: Condition, current: Json): boolean {
    switch (condition.kind) {
      case "and":
        return condition.conditions.every((part) => this.#holds(part, current));
      case "or":
        return condition.conditions.some((part) => this.#holds(part, current));
      case "not":
        return !this.#holds(condition.condition, current);
      case "exists":
        this.#budget.spend(1);
        return this.#matchesOf(condition.operand, current).values.length > 0;
      case "compare": {
        const { left, operator, right } = condition;
        this.#budget.spend(1);
        return operator(this.#valueOf(left, current), this.#valueOf(right, current), this.#budget);
      }
    }
  }

  #valueOf(operand: Operand, current: Json): Json {
    return operand.kind === "literal" ? operand.value : resultOf(this.#matchesOf(operand, current));
  }

  #matchesOf({ from, path }: PathOperand, current: Json): Matches {
    if (from === "@") return this.#follow(path, current);
    const matches = this.#references.get(path) ?? this.#follow(path, this.#root);
    this.#references.set(path, matches);
    return matches;
  }
}

function resultOf({ values, isList }: Matches): Json {
  return isList ? values : (values[0] ?? null);
}

function descend(from: Json, keys: readonly string[]): Json | undefined {
  let value: Json | undefined = from;
  for (const key of keys) value = childOf(value, key);
  return value;
}

function childOf(value: Json | undefined, member: string | number): Json | undefined {
  if (typeof member === "number") return Array.isArray(value) ? value.at(member) : undefined;
  return isJsonObject(value) && Object.hasOwn(value, member) ? value[member] : undefined;
}

function childrenOf(value: Json): Json[] {
  return Array.isArray(value) ? value : isJsonObject(value) ? Object.values(value) : [];
}

function isContainer(value: Json): boolean {
  return Array.isArray(value) || isJsonObject(value);
}

function pick(value: Json, keys: string[]): Json | undefined {
  if (!isJsonObject(value)) return undefined;
  return Object.fromEntries(keys.filter((key) => Object.hasOwn(value, key)).map((key) => [key, value[key] ?? null]));
}
