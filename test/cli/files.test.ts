import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fileStems } from "../../src/cli/definitions/file-names.ts";
import { parseDocuments } from "../../src/cli/files/documents.ts";
import { yamlText } from "../../src/cli/files/yaml.ts";
import { UNPRINTABLE } from "../../src/cli/terminal/escapes.ts";
import { parseJson, stringifyJson } from "../../src/model/json.ts";

const asJson = (yaml) => stringifyJson(parseDocuments("a.yaml", yaml, "yaml").map(({ value }) => value));

describe("YAML", () => {
  test("keeps numbers as they were written", () => {
    const json = '{"id":1873456789012345677,"price":1.10,"big":1e400,"zero":-0,"small":-12}';
    const yaml = yamlText(parseJson(json));
    expect(yaml).toBe("id: 1873456789012345677\nprice: 1.10\nbig: 1e400\nzero: -0\nsmall: -12\n");
    expect(asJson(yaml)).toBe(`[${json}]`);
  });

  test("reads back whatever it writes, and writes nothing that a terminal obeys", () => {
    const pieces = [
      " ",
      "\n",
      "\t",
      "\r",
      "<<",
      "#",
      ": ",
      "- ",
      "---",
      "...",
      "'",
      '"',
      "\\",
      "no",
      "007",
      "1e3",
      "~",
    ];
    const rare = [
      "\u001b",
      "\u0085",
      "\u009b",
      "\u2028",
      "\u202e",
      "\ufeff",
      "\u00a0",
      "\ud800",
      "中",
      "__proto__",
      "%",
      "|",
    ];
    const text = fc.string({ unit: fc.constantFrom(...pieces, ...rare, "a"), maxLength: 5 });
    const value = fc.dictionary(text, fc.oneof(text, fc.array(text), fc.dictionary(text, text), fc.jsonValue()));
    fc.assert(
      fc.property(value, (written) => {
        const json = JSON.stringify(written);
        const yaml = yamlText(parseJson(json));
        expect(asJson(yaml)).toBe(`[${json}]`);
        expect(yaml).not.toMatch(UNPRINTABLE);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test("reads anchors, merges and several documents, and keys as the text that they are", () => {
    expect(asJson("a: &x {b: .5, c: no}\nd: {<<: *x, c: 2027-01-01}\n---\n---\n{007: 1, True: 2, 1.0: 3}\n")).toBe(
      '[{"a":{"b":0.5,"c":"no"},"d":{"b":0.5,"c":"2027-01-01"}},{"007":1,"True":2,"1.0":3}]',
    );
  });

  const laughs = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n},`.repeat(9)}]`).join("\n");
  test.each([
    ["a: 1\nzip: 01234", "a.yaml:2: 01234 could be a number or text"],
    ["a: 1\nname：日报\nb: 2", 'a.yaml:2: This line is not "key: value"'],
    ["kind:\u00a0Schedule\nname: a", 'a.yaml:1: This line is not "key: value"'],
    ["phone: +8613800138000", "a.yaml:1: +8613800138000 could be"],
    ["a: .inf", "a.yaml:1: .inf could be"],
    ["a: 1\nb: 2\na: 3", "a.yaml:3: The key 'a' is given twice"],
    ["a:\n\tb: 1", "a.yaml:2: Tabs are not allowed"],
    ["a: 1\nb: {{ value }}", "a.yaml:2: A key must be text"],
    ["a: 1\nb: !Ref c", "a.yaml:2: Unresolved tag"],
    ["a: 1\ncron: */5 * * * *", "a.yaml:2: A value that starts with *"],
    ["a: 1\ncron: * * * * *", "a.yaml:2: A value that starts with *"],
    ["a: 1\nb: *missing", "a.yaml:2: A value that starts with *"],
    ["a: &a [*a]", "nested more than 256 levels"],
    [`k0: &k0 x\n${laughs}`, "Excessive alias count"],
  ])("refuses %j", (yaml, message) => {
    expect(() => asJson(yaml)).toThrow(message);
  });
});

describe("JSON", () => {
  test.each([
    ['{\n"a": [1,\n],\n"b": 2\n}', 3],
    ['{\n"a": 1\n"b": 2\n}', 3],
    ['{\r\n"a": 1,\r\n// why\r\n"b": 2}', 3],
    ['{\n"a": True,\n"b": 2\n}', 2],
    ['{\n"a": "x\ny"\n}', 2],
    ['{\n"a": {\n"b": 2\n}\n\n', 4],
  ])("names the line of the error in %j", (json, line) => {
    expect(() => parseDocuments("a.json", json, "json")).toThrow(`a.json:${line}: Not valid JSON`);
  });

  test("finds the line of a part, or of the nearest part above it", () => {
    const [document] = parseDocuments("a.json", '{\n\t"a":[\n\t\t1,\n\t\t{\n\t\t\t"b":2\n\t\t}\n\t]\n}', "json");
    expect(document.placeOf(["a", "1", "b"])).toBe("a.json:5");
    expect(document.placeOf(["a", "1", "missing"])).toBe("a.json:4");
  });
});

test("file names are safe everywhere and differ in more than case", () => {
  const names = [
    "plain-1.0",
    "日报",
    "..",
    "../up",
    "a/b",
    "a:b",
    "a_b",
    "NUL",
    "con.x",
    "Same",
    "same",
    "😀".repeat(99),
  ];
  const stems = [...names, "𠀀".repeat(120), "é", "e\u0301"].map((name, _, all) => fileStems(all)(name));
  expect(stems.slice(0, 2)).toEqual(["plain-1.0", "日报"]);
  expect(new Set(stems.map((stem) => stem.normalize().toLowerCase())).size).toBe(stems.length);
  for (const stem of stems) {
    expect(stem).not.toMatch(/^\.|[/\\:]|^(nul|con)\b/i);
    expect(Buffer.byteLength(`${stem}.v2147483647.yaml`)).toBeLessThan(256);
  }
});
