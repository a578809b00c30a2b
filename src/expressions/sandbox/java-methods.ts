/**
 * The methods of Java's maps, lists and strings, which scripts written for Conductor call on their input.
 *
 * A call such as `x.size()` is renamed to `x.size$java()`, and only that name is defined. So `x.size` stays the data's
 * own key, or undefined, and `x.size()` works even when there is such a key.
 */

export const JAVA_SUFFIX = "$java";

/** Bodies by the kind of receiver, which is `it`. The arguments are `a` and `b`. */
type Bodies = Partial<Record<"map" | "list" | "string" | "other", string>>;

const EQUALS = "return same(it, a)";

const METHODS: Record<string, Bodies> = {
  size: { map: "return Object.keys(it).length", list: "return it.length" },
  length: { string: "return it.length" },
  isEmpty: { map: "return !Object.keys(it).length", list: "return !it.length", string: "return !it" },
  isBlank: { string: "return !it.trim()" },
  get: {
    map: "return Object.hasOwn(it, a) ? it[a] : null",
    list: "if (a >= 0 && a < it.length) return it[a]; throw new RangeError(`index ${a} is not in a list of ${it.length}`)",
  },
  getOrDefault: { map: "return Object.hasOwn(it, a) ? it[a] : b" },
  containsKey: { map: "return Object.hasOwn(it, a)" },
  containsValue: { map: "return Object.values(it).some((value) => same(value, a))" },
  contains: { list: "return it.some((item) => same(item, a))", string: "return it.includes(a)" },
  containsAll: { list: "return a.every((wanted) => it.some((item) => same(item, wanted)))" },
  keySet: { map: "return Object.keys(it)" },
  values: { map: "return Object.values(it)" },
  entrySet: {
    map: "return Object.entries(it).map(([key, value]) => ({ key, value, getKey: () => key, getValue: () => value }))",
  },
  put: { map: "const old = Object.hasOwn(it, a) ? it[a] : null; it[a] = b; return old" },
  putAll: { map: "Object.assign(it, a)" },
  set: { list: "const old = it[a]; it[a] = b; return old" },
  add: { list: "if (args.length > 1) it.splice(a, 0, b); else it.push(a); return true" },
  addAll: { list: "for (const item of [...a]) it.push(item); return a.length > 0" },
  remove: {
    map: "const old = Object.hasOwn(it, a) ? it[a] : null; delete it[a]; return old",
    list: `if (typeof a === "number") return it.splice(a, 1)[0];
      const at = it.findIndex((item) => same(item, a)); if (at >= 0) it.splice(at, 1); return at >= 0`,
  },
  clear: { map: "for (const key of Object.keys(it)) delete it[key]", list: "it.length = 0" },
  subList: { list: "return it.slice(a, b)" },
  toArray: { list: "return [...it]" },
  equals: { map: EQUALS, list: EQUALS, string: EQUALS, other: EQUALS },
  equalsIgnoreCase: { string: `return typeof a === "string" && it.toLowerCase() === a.toLowerCase()` },
};

export const JAVA_METHOD_NAMES: readonly string[] = Object.keys(METHODS);

const SAME = `const same = (a, b) => a === b || (!!a && !!b && typeof a === "object" && kindOf(a) === kindOf(b) &&
  Object.keys(a).length === Object.keys(b).length && Object.keys(a).every((key) => same(a[key], b[key])));`;

const DEFINE = `const kindOf = (it) =>
  Array.isArray(it) ? "list" : typeof it === "string" ? "string" : typeof it === "object" ? "map" : "other";
const define = (name, bodies) => Object.defineProperty(Object.prototype, name + "${JAVA_SUFFIX}", {
  value(...args) {
    if (typeof this[name] === "function") return this[name](...args);
    const body = bodies[kindOf(this)];
    if (!body) throw new TypeError(name + " is not a function");
    return body(this, args, ...args);
  },
});`;

/** Source that defines just these methods. It is compiled for every run, so it holds nothing more. */
export function defineJavaMethods(names: Iterable<string>): string {
  const definitions = [...names].map((name) => {
    const bodies = Object.entries(METHODS[name] ?? {}).map(([kind, body]) => `${kind}(it, args, a, b) { ${body} }`);
    return `define("${name}", { ${bodies.join(", ")} });`;
  });
  const source = definitions.join("\n");
  return source && `"use strict"; { ${DEFINE} ${source.includes("same(") ? SAME : ""} ${source} }`;
}
