/** Reads an object of another product, and knows which of its fields were never read. So none is dropped in silence. */
import type { DownbeatError } from "../model/errors.ts";
import { type Json, type JsonObject, isJsonObject, parseJsonOrText, toText } from "../model/json.ts";
import { cut } from "../model/payload.ts";
import type { Findings } from "./findings.ts";
import { type Located, type Place, badInput } from "./source.ts";

type Step = string | number;

const isEmpty = (value: Json): boolean =>
  value === null || value === "" || ((Array.isArray(value) || isJsonObject(value)) && Object.keys(value).length === 0);

interface Spelling {
  /** Whether `jobName`, `JobName` and `job-name` are one field. */
  isLoose?: boolean;
}

export class Fields {
  readonly #located: Located;
  readonly #spelling: Spelling;
  readonly #values: JsonObject;
  readonly #keys = new Map<string, string>();
  readonly #read = new Set<string>();
  readonly #parts = new Map<string, Fields[]>();

  constructor(located: Located, spelling: Spelling = {}) {
    this.#located = located;
    this.#spelling = spelling;
    if (!isJsonObject(located.value)) throw this.refuse("An object with fields is expected here");
    this.#values = located.value;
    for (const key of this.keys) this.#keys.set(this.#bare(key), key);
  }

  #bare(key: string): string {
    return this.#spelling.isLoose ? key.toLowerCase().replaceAll(/[-_]/g, "") : key;
  }

  #written(key: string): string {
    return Object.hasOwn(this.#values, key) ? key : (this.#keys.get(this.#bare(key)) ?? key);
  }

  get keys(): string[] {
    return Object.keys(this.#values);
  }

  placeOf(key?: string): Place {
    return this.#located.placeOf(key === undefined ? [] : [this.#written(key)]);
  }

  refuse(message: string, key?: string): DownbeatError {
    return badInput(this.placeOf(key), key === undefined ? message : `${this.#written(key)}: ${message}`);
  }

  #peek(key: string): Json | undefined {
    const written = this.#written(key);
    return Object.hasOwn(this.#values, written) ? (this.#values[written] ?? undefined) : undefined;
  }

  has(key: string): boolean {
    return !isEmpty(this.#peek(key) ?? null);
  }

  value(key: string): Json | undefined {
    this.ignore(key);
    return this.#peek(key);
  }

  /** For fields that say nothing of what is run, or when. */
  ignore(...keys: string[]): void {
    for (const key of keys) this.#read.add(this.#written(key));
  }

  #scalar(value: Json, key: string): string {
    if (Array.isArray(value) || isJsonObject(value)) throw this.refuse("must be text", key);
    return toText(value ?? "");
  }

  /** Empty text counts as none. */
  text(key: string): string | undefined {
    return this.#scalar(this.value(key) ?? null, key) || undefined;
  }

  required(key: string): string {
    const text = this.text(key)?.trim();
    if (!text) throw this.refuse("is required", key);
    return text;
  }

  integer(key: string, min = 0): number | undefined {
    const text = this.text(key)?.trim();
    if (!text) return undefined;
    if (/^-?\d{1,15}(?:\.0+)?$/.test(text) && Number(text) >= min) return Number(text);
    throw this.refuse(`'${cut(text, 50)}' is not a whole number of at least ${min}`, key);
  }

  flag(key: string): boolean | undefined {
    return this.choice(key, { true: true, false: false, yes: true, no: false, on: true, off: false });
  }

  choice<T>(key: string, meanings: Record<string, T>): T | undefined {
    const text = this.text(key)?.trim();
    if (!text) return undefined;
    const known = Object.keys(meanings);
    const found = known.find((one) => one.toLowerCase() === text.toLowerCase().replace(/\.0$/, ""));
    if (found === undefined) throw this.refuse(`'${cut(text, 50)}' is none of ${known.join(", ")}`, key);
    return meanings[found];
  }

  /** A field that holds JSON, or JSON as text. */
  embedded(key: string): Json | undefined {
    const value = this.value(key);
    return typeof value === "string" ? (value.trim() ? parseJsonOrText(value) : undefined) : value;
  }

  #items(key: string): Json[] {
    const value = this.value(key) ?? [];
    if (!Array.isArray(value)) throw this.refuse("must be a list", key);
    return value;
  }

  texts(key: string): string[] {
    return this.#items(key).map((item) => this.#scalar(item, key));
  }

  #at(value: Json, ...steps: Step[]): Located {
    return { value, placeOf: (inner) => this.#located.placeOf([...steps, ...inner]) };
  }

  #part(key: string, read: (written: string) => Located[]): Fields[] {
    const written = this.#written(key);
    const parts = this.#parts.get(written) ?? read(written).map((part) => new Fields(part, this.#spelling));
    this.#parts.set(written, parts);
    return parts;
  }

  /** Has no fields if there is none. */
  child(key: string): Fields {
    return this.#part(key, (written) => [this.#at(this.value(key) || {}, written)])[0] as Fields;
  }

  /** For items that are read each by itself, so that a bad one fails alone. */
  items(key: string): Located[] {
    return this.#items(key).map((item, index) => this.#at(item, this.#written(key), index));
  }

  list(key: string): Fields[] {
    return this.#part(key, () => this.items(key));
  }

  warnOfUnread(findings: Findings, path = ""): void {
    for (const [key, value] of Object.entries(this.#values)) {
      if (!this.#read.has(key) && !isEmpty(value))
        findings.warn(this.placeOf(key), `${path}${key} is not carried over`);
      for (const part of this.#parts.get(key) ?? []) part.warnOfUnread(findings, `${key}.`);
    }
  }
}

/** A document that is a list stands for its items. */
export function itemsOf(document: Located): Located[] {
  if (!Array.isArray(document.value)) return [document];
  return document.value.map((value, index) => ({ value, placeOf: (steps) => document.placeOf([index, ...steps]) }));
}
