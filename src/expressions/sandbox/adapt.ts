import { JAVA_METHOD_NAMES, JAVA_SUFFIX } from "./java-methods.ts";

/** A script as QuickJS gets it. */
export interface Adapted {
  source: string;
  javaMethods: Set<string>;
}

const COMMENT = /\/\/.*|\/\*[^]*?\*\//;
const STRING = /'(?:[^'\\\n]|\\[^])*'|"(?:[^"\\\n]|\\[^])*"/;
/** A slash starts a regular expression only where a value is due. */
const REGEX = /\/(?<=(?:^|[(,=:[!&|?{;>]|\breturn)\s*\/)(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//;
const JAVA_CALL = new RegExp(String.raw`\.(?<!\.\.\.|\bsuper\.)\s*(?<method>${JAVA_METHOD_NAMES.join("|")})(?=\s*\()`);
const LONG_INTEGER = /(?<![\w$.])(?<integer>[1-9]\d{15,})(?![\w.])/;
const BRACE_OR_BACKTICK = /[{}`]/;
const TOKEN = new RegExp(
  [COMMENT, STRING, REGEX, JAVA_CALL, LONG_INTEGER, BRACE_OR_BACKTICK].map(({ source }) => source).join("|"),
  "g",
);
const TEMPLATE_TEXT = /(?:[^`\\$]|\\[^]|\$(?!\{))*(?:`|(?<opens>\$\{))?/y;

/** Renames calls of Java's methods, and makes a BigInt of each integer that a double would change. */
export function adapt(original: string): Adapted {
  const javaMethods = new Set<string>();
  const openBraces: ("block" | "template")[] = [];
  let source = "";
  let copied = 0;

  const tokens = new RegExp(TOKEN);
  const append = (suffix: string): void => {
    source += original.slice(copied, tokens.lastIndex) + suffix;
    copied = tokens.lastIndex;
  };
  for (let token = tokens.exec(original); token; token = tokens.exec(original)) {
    const { method, integer } = token.groups ?? {};
    if (method) {
      javaMethods.add(method);
      append(JAVA_SUFFIX);
    } else if (integer) {
      if (!fitsDouble(integer)) append("n");
    } else if (token[0] === "{") {
      openBraces.push("block");
    } else if (token[0] === "`" || (token[0] === "}" && openBraces.pop() === "template")) {
      TEMPLATE_TEXT.lastIndex = tokens.lastIndex;
      if (TEMPLATE_TEXT.exec(original)?.groups?.opens) openBraces.push("template");
      tokens.lastIndex = TEMPLATE_TEXT.lastIndex;
    }
  }
  return { source: source + original.slice(copied), javaMethods };
}

function fitsDouble(integer: string): boolean {
  const double = Number(integer);
  return String(double) === integer && BigInt(double) === BigInt(integer);
}
