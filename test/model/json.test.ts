import fc from "fast-check";
import { expect, test } from "vitest";
import { ExactNumber, isJsonObject, parseJson, stringifyJson, toText } from "../../src/model/json.ts";

test.each([
  "1873456789012345677",
  "9007199254740993",
  "1.0",
  "-0",
  "1e3",
  "1E+400",
  "0.0000001",
  "1000000000000000000000",
  '{"id":-1873456789012345677,"list":[38.50,1,0.1]}',
  '["1.0",":1.0","\\",1.0","\\\\",1.0]',
  '{"1.0":1.0,"$&":"$1"}',
  '{"__proto__":{"x":1.0},"toJSON":2.0}',
  '["\\u0000","\\ud800","😀广州",1.0]',
])("%s is written as it was read", (text) => {
  expect(stringifyJson(parseJson(text))).toBe(text);
});

test("only a number that a double would change is an ExactNumber", () => {
  expect(parseJson("[1, 0.5, 9007199254740991,\n\t1.0]")).toStrictEqual([1, 0.5, 2 ** 53 - 1, new ExactNumber("1.0")]);
});

test.each(["", "{", "[1.0,]", "01.0", "1.", "{1.0:1}", "NaN"])("%j is a SyntaxError", (text) => {
  expect(() => parseJson(text)).toThrow(SyntaxError);
});

test("an ExactNumber acts as a number elsewhere, even after a write that failed", () => {
  const price = new ExactNumber("38.50");
  expect(() => stringifyJson([price, 1n])).toThrow(TypeError);
  expect([Number(price), String(price), JSON.stringify(price)]).toEqual([38.5, "38.50", "38.5"]);
});

test("undefined is written as null, and indenting keeps the digits", () => {
  expect(stringifyJson(undefined)).toBe("null");
  expect(stringifyJson(parseJson("[1.0]"), 2)).toBe("[\n  1.0\n]");
});

test("isJsonObject is true of objects alone", () => {
  expect(parseJson('[{}, [], null, 1.0, "x"]').map(isJsonObject)).toEqual([true, false, false, false, false]);
});

test("toText leaves text alone and writes anything else as JSON", () => {
  expect(parseJson('["a\\"", null, 1.0, {"a": [1]}]').map(toText)).toEqual(['a"', "null", "1.0", '{"a":[1]}']);
});

test("any JSON text comes back the same, and means what it does to the native parser", () => {
  const number = fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,20})?([eE][+-]?\d{1,2})?$/);
  const unit = fc.oneof(number, fc.constantFrom('"', "\\", ":", ",", "[", " ", "\0", "\n", "\ud800", "😀", "#", "$1"));
  const string = fc.string({ unit, maxLength: 6 });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      number,
      string.map((text) => JSON.stringify(text)),
      fc.constantFrom("null", "true", "false"),
      fc.array(tie("value"), { maxLength: 4 }).map((items) => `[${items.join()}]`),
      fc
        .array(fc.tuple(string, tie("value")), { maxLength: 4 })
        .map(
          (entries) =>
            `{${entries.map(([key, item], at) => `${JSON.stringify(`${key}k${at}`)}:${String(item)}`).join()}}`,
        ),
    ),
  }));

  fc.assert(
    fc.property(value, (text) => {
      expect(stringifyJson(parseJson(text))).toBe(text);
      expect(JSON.stringify(parseJson(text))).toBe(JSON.stringify(JSON.parse(text)));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
