import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parsePath, readPath } from "../../src/expressions/json-path.ts";
import { parseJson, stringifyJson } from "../../src/model/json.ts";

const data = parseJson(`{
  "a": { "k-1": 1, "a.b": 2, "my key": 3, "城市": "广州", "$ref": 4, "it's": 5, "no": null, "length": 6 },
  "loop": { "output": { "3": { "t": "third" } } },
  "list": [10, 20, 30, 40],
  "grid": [[1, 2], [3]],
  "words": ["a", "b", 1],
  "limit": 9,
  "ids": [1873456789012345677, 1873456789012345678, 1.0],
  "shop": { "items": [
    { "id": 1, "name": "Tea", "price": 8.50, "tags": ["hot", "green"], "sale": false },
    { "id": 2, "name": "Coffee", "price": 12, "tags": ["hot"], "maker": { "id": 7 } },
    { "id": 3, "name": "冰水", "price": 0, "tags": [], "sale": null }
  ] }
}`);

const read = (path, root = data) => readPath(parsePath(path), root);

describe("reading", () => {
  test.each([
    ["limit", "9"],
    [" $.limit ", "9"],
    ["$['limit']", "9"],
    ["a.k-1", "1"],
    ["a['a.b']", "2"],
    ['a.["my key"]', "3"],
    ["a.城市", '"广州"'],
    ["a['\\u57ce市']", '"广州"'],
    ["a.$ref", "4"],
    ["a['it\\'s']", "5"],
    ["a.length", "6"],
    ["loop.output.3.t", '"third"'],
    ["list[0]", "10"],
    ["list[-1]", "40"],
    ["list[1:3]", "[20,30]"],
    ["list[:1]", "[10]"],
    ["list[-2:]", "[30,40]"],
    ["list[0, -1, 9]", "[10,40]"],
    ["grid[*][0]", "[1,3]"],
    ["loop.*.*.t", '["third"]'],
    ["a['k-1','no','nope']", '{"k-1":1,"no":null}'],
    ["['list','words'][0]", '[10,"a"]'],
    ["shop..id", "[1,2,7,3]"],
    ["..maker.id", "[7]"],
    ["grid..*", "[[1,2],[3],1,2,3]"],
    ["shop..[?(@.id > 1)].id", "[2,7,3]"],
    ["grid..[?(@ > 1)]", "[2,3]"],
    ["a[?(@.k-1 == 1)].城市", '["广州"]'],
    ["shop.items[*].sale", "[false,null]"],
    ["nope[*].x", "[]"],
    ["limit[?(@ > 1)]", "[]"],
    ["ids[0]", "1873456789012345677"],
    ["ids[?(@ == 1873456789012345678)]", "[1873456789012345678]"],
    ["ids[?(@ < 1873456789012345678)]", "[1873456789012345677,1.0]"],
    ["ids[?(@ === 1)]", "[1.0]"],
  ])("%s is %s", (path, expected) => {
    expect(stringifyJson(read(path))).toBe(expected);
  });

  test.each([
    "nope.x",
    "a.no.x",
    "list[4]",
    "list.0",
    "list.length",
    "a[0]",
    "a.城市.length",
    "a.constructor",
    "a.__proto__",
    "a['toString']",
    "ids[0].text",
    "nope.length()",
  ])("%s is null", (path) => {
    expect(read(path)).toBeNull();
  });

  test("a key named __proto__ is data", () => {
    const root = parseJson('{"__proto__":{"x":1},"y":2}');
    expect(read("__proto__.x", root)).toBe(1);
    expect(stringifyJson(read("['__proto__','y']", root))).toBe('{"__proto__":{"x":1},"y":2}');
  });
});

test.each([
  ["@.price == 8.5", [1]],
  ["@.price!=12", [1, 3]],
  ["@.price<8.5", [3]],
  ["@.price <= 8.5", [1, 3]],
  ["@.price > $.limit", [2]],
  ["@.price >= $.shop.items[*].price.max()", [2]],
  ["@.name > 'D'", [1, 3]],
  ["@.name > 1", []],
  ["@.id == '2'", [2]],
  ["@.id === '2'", []],
  ["@.id !== 2", [1, 3]],
  ["@['name'] == \"冰水\"", [3]],
  ["@.tags == ['hot']", [2]],
  ["@.maker == {'id': 7.0}", [2]],
  ["@.sale == null", [2, 3]],
  ["@.sale", [1, 3]],
  ["!@.sale", [2]],
  ["@.tags[?(@ == 'green')]", [1]],
  ["@.name =~ /t.*/i", [1]],
  ["@.name =~ /e/", []],
  ["@.tags =~ /gr\\w+/", [1]],
  ["@.id in [1, 3]", [1, 3]],
  ["'green' IN @.tags", [1]],
  ["@.id nin [1, 3]", [2]],
  ["@.tags subsetof ['hot', 'x']", [2, 3]],
  ["@.tags anyof ['green', 'x']", [1]],
  ["@.tags noneof ['green']", [2, 3]],
  ["@.tags contains 'hot'", [1, 2]],
  ["@.name contains 'ff'", [2]],
  ["@.name size 3", [1]],
  ["@.tags empty true", [3]],
  ["@.maker empty false", [2]],
  ["@.tags.length() > 1", [1]],
  ["@.id == 3 || @.id == 1 && @.price > 1", [1, 3]],
  ["(@.id == 3 || @.id == 1) && @.price > 1", [1]],
  ["!(@.id == 1 || @.maker)", [3]],
])("the filter %s keeps %j", (filter, ids) => {
  expect(read(`shop.items[?(${filter})].id`)).toEqual(ids);
});

describe("functions", () => {
  test.each([
    ["list.length()", "4"],
    ["loop.size()", "1"],
    ["a.城市.length()", "2"],
    ["limit.length()", "null"],
    ["loop.output.keys()", '["3"]'],
    ["list.min()", "10"],
    ["ids.max()", "1873456789012345678"],
    ["list.sum()", "100"],
    ["list.avg()", "25"],
    ["grid[0].stddev()", "0.5"],
    ["shop.items[2].tags.sum()", "null"],
    ["$.sum($.list, $.limit, 1)", "110"],
    ["words.concat('-', $.ids[0])", '"ab-1873456789012345677"'],
    ["grid[1].append(4, 'x')", '[3,4,"x"]'],
    ["list.first()", "10"],
    ["shop.items.last().name", '"冰水"'],
    ["list.index(-2)", "30"],
    ["list.index(7)", "null"],
    ["grid[*].sum()", "[3,3]"],
    ["shop.items[*].tags.length()", "[2,1,0]"],
    ["shop..price.sum()", "20.5"],
    ["shop.items[?(@.price > 9)].first().name", '"Coffee"'],
  ])("%s is %s", (path, expected) => {
    expect(stringifyJson(read(path))).toBe(expected);
  });

  test("append leaves the data as it was", () => {
    read("list.append(50)");
    expect(read("list")).toEqual([10, 20, 30, 40]);
  });
});

describe("parsing", () => {
  test.each([
    ["a.output['x'][0].y", ["a", "output", "x"]],
    ["loop.output.3.t", ["loop", "output", "3", "t"]],
    ["$.a.b.length()", ["a", "b"]],
    ["a..b", ["a"]],
    ["*.output", []],
    ["$", []],
  ])("the keys of %s are %j", (path, keys) => {
    expect(parsePath(path).keys).toEqual(keys);
  });

  test("a path lists the other paths that it reads from the root", () => {
    const { references } = parsePath("a[?(@.x[?(@ > $.b.input)])].append($.c.output)");
    expect(references.map(({ keys }) => keys.join("."))).toEqual(["b.input", "c.output"]);
  });

  test.each([
    ["", "expected a name"],
    ["a.", "at its end: expected a name"],
    ["a b", "at character 2: expected '.' or '['"],
    ["a[0", "expected ']'"],
    ["a[b]", "a key in quotes"],
    ["a['b]", "never closed"],
    ["a.count()", "count() is not one of the functions length"],
    ["a[?(@.x = 1)]", "= is not one of the operators"],
    ["a[?(@.x == y)]", "text in quotes"],
    ["a[?(1)]", "expected an operator"],
    ["a[?(@ =~ /(/)]", "missing closing )"],
    [`a[?${"(".repeat(40)}`, "nested more than 32 deep"],
    [`a[?(@ in ${"[".repeat(40)}`, "nested more than 32 deep"],
    ["a".repeat(5000), "longer than 4096"],
  ])("bad path %# is refused with its cause", (path, cause) => {
    expect(() => parsePath(path)).toThrow(SyntaxError);
    expect(() => parsePath(path)).toThrow(cause);
  });

  test("any text is either refused as syntax or gives JSON", () => {
    const pieces =
      ".a .list .shop .. .* [*] [0] [-1:] [0,1] ['a','list'] [?(@ [?(@.id )] ==1 >$.limit && ! .sum() . [ '";
    const paths = fc
      .array(fc.constantFrom(...pieces.split(" ")), { maxLength: 6 })
      .map((parts) => `$${parts.join("")}`);
    const outcomeOf = (text) => {
      try {
        return JSON.stringify(read(text)) === undefined ? "not JSON" : "JSON";
      } catch (error) {
        return error.name;
      }
    };
    expect(new Set(fc.sample(paths, { seed: 1, numRuns: 5000 }).map(outcomeOf))).toEqual(
      new Set(["JSON", "SyntaxError"]),
    );
  });
});

describe("bounds", () => {
  const nest = (depth, leaf) => Array.from({ length: depth }).reduce((inner) => ({ inner }), leaf);
  const numbers = Array.from({ length: 100_000 }, (_, index) => index);

  test.each([
    ["scans of scans", "..*..*..*", nest(2000, 1)],
    ["unions of unions", `$${"[0,0,0,0]".repeat(20)}`, parseJson(`${"[".repeat(20)}1${"]".repeat(20)}`)],
    ["overlapping matches", "..inner", nest(200, "x".repeat(1_000_000))],
    ["a list against itself", "n[?(@ in $.n)]", { n: numbers }],
    ["a list for each item", "n[?($.n.append(1) size 0 || @.append($.n) size 0)]", { n: numbers }],
  ])("%s are stopped", (_name, path, root) => {
    expect(() => read(path, root)).toThrow(expect.objectContaining({ code: "TOO_LARGE" }));
  });

  test("large and deep data is within the budget", () => {
    const rows = numbers.map((id) => ({ id, name: `row ${id}` }));
    expect(read("rows[?(@.id >= $.rows[*].id.max())].name", { rows })).toEqual(["row 99999"]);
    expect(read("..leaf", nest(50_000, { leaf: 1 }))).toEqual([1]);
  });

  test("a pattern that backtracking engines never finish is answered", () => {
    expect(read("$[?(@ =~ /(a+)+/)]", [`${"a".repeat(100)}!`, "aa"])).toEqual(["aa"]);
  });
});
