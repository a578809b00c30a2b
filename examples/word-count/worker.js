// Counts words: the first task splits the text, one task counts each line, and the last adds the counts up.
import { Worker } from "downbeat";

const worker = new Worker({ url: process.env.DOWNBEAT_URL, token: process.env.DOWNBEAT_TOKEN, logger: console });

function total(pairs) {
  const counts = new Map();
  for (const [word, count] of pairs) counts.set(word, (counts.get(word) ?? 0) + count);
  return { counts: Object.fromEntries(counts) };
}

worker.job("word-count", { mode: "MAP", reduce: "add-counts", reducers: 2 }, async ({ input, map }) => {
  // A child's input is laid over the run's, so `text` is now its own line.
  if (map.stage === "ROOT") return map.add(input.text.split("\n").map((text) => ({ text })));
  return total((input.text.toLowerCase().match(/\p{L}+/gu) ?? []).map((word) => [word, 1]));
});

// Serves both reducers, and then the merge of their two results.
worker.handle("add-counts", ({ map }) => total(map.results.flatMap(({ counts }) => Object.entries(counts))));

for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => void worker.stop());
await worker.start();
