import { ExactNumber, type Json } from "../../model/json.ts";

export type JsonNumber = number | ExactNumber;

const INTEGER = /^-?\d{1,100}$/;

export function isNumber(value: Json | undefined): value is JsonNumber {
  return typeof value === "number" || value instanceof ExactNumber;
}

/** Negative, zero or positive. Long integers compare digit for digit. */
export function compareNumbers(left: JsonNumber, right: JsonNumber): number {
  const [a, b] = [comparable(left), comparable(right)];
  return a < b ? -1 : a > b ? 1 : 0;
}

function comparable(value: JsonNumber): number | bigint {
  if (typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  const text = String(value);
  return INTEGER.test(text) ? BigInt(text) : Number(text);
}
