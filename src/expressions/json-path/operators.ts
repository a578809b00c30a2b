import { createRequire } from "node:module";
import type * as Re2 from "re2js";
import { ExactNumber, isJsonObject, type Json } from "../../model/json.ts";
import type { Budget } from "./budget.ts";
import { compareNumbers, isNumber } from "./numbers.ts";

export type Operator = (left: Json, right: Json, budget: Budget) => boolean;

const NUMERIC_TEXT = /^-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

export const OPERATORS: ReadonlyMap<string, Operator> = new Map<string, Operator>([
  ["==", alike],
  ["!=", not(alike)],
  ["===", same],
  ["!==", not(same)],
  ["<", ordered((order) => order < 0)],
  ["<=", ordered((order) => order <= 0)],
  [">", ordered((order) => order > 0)],
  [">=", ordered((order) => order >= 0)],
  ["in", isIn],
  ["nin", not(isIn)],
  ["subsetof", onLists((left, inRight) => left.every(inRight))],
  ["anyof", onLists((left, inRight) => left.some(inRight))],
  ["noneof", onLists((left, inRight) => !left.some(inRight))],
  ["contains", contains],
  ["size", (left, right, budget) => isNumber(right) && sizeOf(left, budget) === Number(right)],
  ["empty", isEmpty],
]);

export function sizeOf(value: Json, budget: Budget): number | null {
  if (typeof value === "string" || Array.isArray(value)) return value.length;
  if (!isJsonObject(value)) return null;
  const size = Object.keys(value).length;
  budget.spend(size);
  return size;
}

/** The operator `=~ /pattern/flags`. As in Java, the pattern must match the whole text. */
export function matching(pattern: string, flags: string): Operator {
  // RE2 takes linear time whatever the pattern. Few paths need it, so it is loaded on first use.
  const { RE2JS } = createRequire(import.meta.url)("re2js") as typeof Re2;
  const regex = RE2JS.compile(flags ? `(?${flags})${pattern}` : pattern);
  const stepsPerCharacter = Math.max(1, regex.programSize() / 8);

  return (left, _right, budget) =>
    (Array.isArray(left) ? left : [left]).some((value) => {
      budget.spend(1);
      if (typeof value !== "string" && typeof value !== "boolean" && !isNumber(value)) return false;
      const text = String(value);
      budget.spend((text.length + 1) * stepsPerCharacter);
      return regex.matches(text);
    });
}

function not(operator: Operator): Operator {
  return (left, right, budget) => !operator(left, right, budget);
}

function ordered(holds: (order: number) => boolean): Operator {
  return (left, right, budget) => {
    if (isNumber(left) && isNumber(right)) return holds(compareNumbers(left, right));
    if (typeof left !== "string" || typeof right !== "string") return false;
    budget.spendOnText(left);
    return holds(left < right ? -1 : left > right ? 1 : 0);
  };
}

function onLists(holds: (left: Json[], inRight: (item: Json) => boolean) => boolean): Operator {
  return (left, right, budget) =>
    Array.isArray(left) &&
    Array.isArray(right) &&
    holds(left, (item) => {
      budget.spend(1);
      return isIn(item, right, budget);
    });
}

function isIn(item: Json, list: Json, budget: Budget): boolean {
  return Array.isArray(list) && list.some((candidate) => alike(item, candidate, budget));
}

function contains(whole: Json, part: Json, budget: Budget): boolean {
  if (typeof whole !== "string" || typeof part !== "string") return isIn(part, whole, budget);
  budget.spendOnText(whole);
  return whole.includes(part);
}

function isEmpty(value: Json, expected: Json, budget: Budget): boolean {
  const size = sizeOf(value, budget);
  return size !== null && (size === 0) === expected;
}

/** Equality in which 1 also equals '1'. */
function alike(left: Json, right: Json, budget: Budget): boolean {
  if (typeof left === "string" && isNumber(right)) return alike(right, left, budget);
  if (!isNumber(left) || typeof right !== "string") return same(left, right, budget);
  budget.spendOnText(right);
  return NUMERIC_TEXT.test(right) && compareNumbers(left, new ExactNumber(right)) === 0;
}

export function same(left: Json, right: Json, budget: Budget): boolean {
  const pending: [Json | undefined, Json | undefined][] = [[left, right]];
  for (let pair = pending.pop(); pair; pair = pending.pop()) {
    const [a, b] = pair;
    if (typeof a === "string") budget.spendOnText(a);
    else budget.spend(1);

    if (isNumber(a) && isNumber(b)) {
      if (compareNumbers(a, b) !== 0) return false;
    } else if (Array.isArray(a) && Array.isArray(b)) {
      if (a.length !== b.length) return false;
      budget.spend(a.length);
      a.forEach((item, index) => pending.push([item, b[index]]));
    } else if (isJsonObject(a) && isJsonObject(b)) {
      if (sizeOf(a, budget) !== sizeOf(b, budget)) return false;
      for (const key of Object.keys(a)) pending.push([a[key], Object.hasOwn(b, key) ? b[key] : undefined]);
    } else if (a !== b) {
      return false;
    }
  }
  return true;
}
