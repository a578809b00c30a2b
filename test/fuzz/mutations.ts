import fc from "fast-check";

/** `FUZZ=seed+rounds` plays another round, or a longer one. */
const [seed, rounds] = (process.env.FUZZ ?? "1+1").split("+").map(Number);
export const round = (numRuns: number) => ({ seed, numRuns: numRuns * rounds! });

const PIECES = [
  ..."\"'\\%$@*#:;=-,./?!~|&^+(){}[]<> \n\0LW019".split(""),
  ..."中 \uD800 ${ .. -1 00 60 1e999 99999999999999999999 null __proto__ constructor".split(" "),
];

/** One of the samples, with up to four stretches cut out, repeated or replaced. */
export function mutated(samples: string[]): fc.Arbitrary<string> {
  const piece = fc.constantFrom("", ...PIECES, ...samples.flatMap((sample) => sample.split(" ")));
  const edit = fc.record({ at: fc.nat(), length: fc.nat(4), piece, times: fc.constantFrom(1, 1, 1, 1, 2, 3000) });
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 4 })).map(([sample, edits]) =>
    edits.reduce((text, { at, length, piece, times }) => {
      const from = at % (text.length + 1);
      return text.slice(0, from) + piece.repeat(times) + text.slice(from + length);
    }, sample),
  );
}

function placesIn(value: any, path: string[] = []): string[][] {
  const inner = typeof value === "object" && value ? Object.keys(value) : [];
  return inner.flatMap((key) => [[...path, key], ...placesIn(value[key], [...path, key])]);
}

const ODD = [
  undefined,
  null,
  true,
  -1,
  0,
  1,
  1.5,
  2 ** 31,
  2 ** 53,
  1e300,
  "",
  "\0",
  "\uD800",
  "x".repeat(5000),
  [],
  [null],
  {},
  { a: {} },
];

/** A copy of the sample, with one value at any depth replaced. */
export function damaged(sample: object): fc.Arbitrary<any> {
  const odd = fc.oneof({ arbitrary: fc.constantFrom(...ODD), weight: 4 }, fc.jsonValue({ maxDepth: 2 }));
  return fc.tuple(fc.constantFrom(...placesIn(sample)), odd).map(([path, value]) => {
    const copy = structuredClone(sample);
    path.slice(0, -1).reduce((inner, key) => inner[key], copy)[path.at(-1)!] = value;
    return copy;
  });
}
