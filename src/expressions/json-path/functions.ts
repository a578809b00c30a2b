import { isJsonObject, type Json, toText } from "../../model/json.ts";
import type { Budget } from "./budget.ts";
import { compareNumbers, isNumber, type JsonNumber } from "./numbers.ts";
import { sizeOf } from "./operators.ts";

export interface PathFunction {
  /** A function of lists also takes a path's matches as its list: `items[*].price.sum()`. */
  takesList: boolean;
  apply(value: Json, args: Json[], budget: Budget): Json;
}

const length: PathFunction = { takesList: false, apply: (value, _args, budget) => sizeOf(value, budget) };

const keys: PathFunction = {
  takesList: false,
  apply(value, _args, budget) {
    budget.spend(sizeOf(value, budget) ?? 0);
    return isJsonObject(value) ? Object.keys(value) : null;
  },
};

export const FUNCTIONS: ReadonlyMap<string, PathFunction> = new Map([
  ["length", length],
  ["size", length],
  ["keys", keys],
  ["min", ofNumbers((numbers) => numbers.reduce((a, b) => (compareNumbers(b, a) < 0 ? b : a)))],
  ["max", ofNumbers((numbers) => numbers.reduce((a, b) => (compareNumbers(b, a) > 0 ? b : a)))],
  ["sum", ofNumbers(sum)],
  ["avg", ofNumbers(mean)],
  ["stddev", ofNumbers(standardDeviation)],
  ["concat", ofItems(concat)],
  ["append", ofItems((items, args) => [...items, ...args])],
  ["first", itemAt(() => 0)],
  ["last", itemAt(() => -1)],
  ["index", itemAt(([index]) => (isNumber(index) ? Number(index) : Infinity))],
]);

/** Any value but a list counts as an empty one, so that `$.sum($.a, $.b)` works on its arguments alone. */
function ofItems(compute: (items: Json[], args: Json[]) => Json): PathFunction {
  return {
    takesList: true,
    apply(value, args, budget) {
      const items = Array.isArray(value) ? value : [];
      budget.spendOnValue([items, args]);
      return compute(items, args);
    },
  };
}

function ofNumbers(compute: (numbers: JsonNumber[]) => JsonNumber): PathFunction {
  return ofItems((items, args) => {
    const numbers = [...items, ...args.flat()].filter(isNumber);
    if (numbers.length === 0) return null;
    const result = compute(numbers);
    return typeof result === "number" && !Number.isFinite(result) ? null : result;
  });
}

function itemAt(position: (args: Json[]) => number): PathFunction {
  return {
    takesList: true,
    apply: (value, args) => (Array.isArray(value) ? (value.at(position(args)) ?? null) : null),
  };
}

function concat(items: Json[], args: Json[]): string {
  return [...items.filter((item) => typeof item === "string"), ...args.flat()].map(toText).join("");
}

function sum(numbers: JsonNumber[]): number {
  return numbers.reduce<number>((total, number) => total + Number(number), 0);
}

function mean(numbers: JsonNumber[]): number {
  return sum(numbers) / numbers.length;
}

function standardDeviation(numbers: JsonNumber[]): number {
  const centre = mean(numbers);
  return Math.sqrt(mean(numbers.map((number) => (Number(number) - centre) ** 2)));
}
