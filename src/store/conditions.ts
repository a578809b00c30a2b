/** A search's conditions and order as SQL. Users' text only ever becomes a parameter. */
import { closest } from "fastest-levenshtein";
import { invalid } from "../model/errors.ts";
import { parseTaskId } from "../model/ids.ts";
import { cut } from "../model/payload.ts";
import type { Condition, Search } from "../model/search.ts";
import type { Value, Vocabulary } from "./database.ts";

export interface Fields {
  /** The SQL behind each field that holds text. */
  texts: Record<string, string>;
  numbers: Record<string, string>;
}

const LIKE = "LIKE ? ESCAPE '!'";
const escaped = (text: string): string => text.replaceAll(/[!%_]/g, "!$&");

function columnOf({ texts, numbers }: Fields, field: string): string {
  const columns = { ...texts, ...numbers };
  const column = Object.hasOwn(columns, field) ? columns[field] : undefined;
  if (column) return column;
  const names = Object.keys(columns);
  const shown = cut(field, 100);
  const message = `there is no field '${shown}'; did you mean '${closest(shown, names)}'? The fields are ${names.join(", ")}`;
  throw invalid([{ path: "query", message }]);
}

function toNumber(field: string, text: string): number {
  if (/^-?\d{1,15}$/.test(text)) return Number(text);
  throw invalid([{ path: "query", message: `${field} takes a whole number, not '${cut(text, 100)}'` }]);
}

export class Clause {
  readonly parameters: Value[] = [];
  readonly #fields: Fields;

  readonly #words: Vocabulary;

  constructor(fields: Fields, words: Vocabulary) {
    this.#words = words;
    this.#fields = fields;
  }

  bind(value: Value): string {
    this.parameters.push(value);
    return "?";
  }

  /** Case is ignored for ASCII letters, and for others as far as the database knows them. */
  contains(column: string, text: string): string {
    const { lower } = this.#words;
    return `${lower(column)} LIKE ${lower(this.bind(`%${escaped(text)}%`))} ESCAPE '!'`;
  }

  where(condition: Condition): string {
    if ("not" in condition) return `NOT ${this.where(condition.not)}`;
    if ("all" in condition) return `(${condition.all.map((part) => this.where(part)).join(" AND ") || "TRUE"})`;
    if ("any" in condition) return `(${condition.any.map((part) => this.where(part)).join(" OR ") || "FALSE"})`;

    const { field, comparison, values } = condition;
    const [value = ""] = values;
    const column = columnOf(this.#fields, field);
    if (field === "taskId") return this.#taskIds(condition);
    const isNumber = Object.hasOwn(this.#fields.numbers, field);
    const bind = (text: string): string => this.bind(isNumber ? toNumber(field, text) : text);

    if (comparison === "IS_NULL") return isNumber ? `(${column} = 0)` : `(coalesce(${column}, '') = '')`;
    if (comparison === "IN") return values.length === 0 ? "FALSE" : `(${column} IN (${values.map(bind).join()}))`;
    if (comparison === "CONTAINS" || comparison === "STARTS_WITH" || (comparison === "=" && value.includes("*"))) {
      if (isNumber) throw invalid([{ path: "query", message: `${field} is a number, and matches no pattern` }]);
      if (comparison === "CONTAINS") return `(${this.contains(column, value)})`;
      this.bind(comparison === "=" ? escaped(value).replaceAll("*", "%") : `${escaped(value)}%`);
      return `(${column} ${LIKE})`;
    }
    return `(${comparison === "!=" && !isNumber ? `coalesce(${column}, '')` : column} ${comparison} ${bind(value)})`;
  }

  /** A task's id is its key in other words, so it has no column. */
  #taskIds({ comparison, values }: Extract<Condition, { field: string }>): string {
    if (comparison !== "=" && comparison !== "IN") throw invalid([{ path: "query", message: "taskId takes = or IN" }]);
    const keys = values.flatMap((id) => parseTaskId(id) ?? []);
    const matches = keys.map(({ runId, seq }) => `t.run_id = ${this.bind(runId)} AND t.seq = ${this.bind(seq)}`);
    return `(${matches.join(" OR ") || "FALSE"})`;
  }

  orderBy(sort: Search["sort"]): string[] {
    // As in Conductor, a field that cannot be sorted by is passed over.
    const { texts, numbers } = this.#fields;
    return sort
      .filter(({ field }) => Object.hasOwn(texts, field) || Object.hasOwn(numbers, field))
      .map(({ field, descending }) => `${columnOf(this.#fields, field)} ${descending ? "DESC" : "ASC"}`)
      .filter((term) => !term.startsWith("("));
  }
}
