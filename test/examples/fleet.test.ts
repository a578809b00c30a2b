/** Follows the READMEs of the fleet's examples. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { useServer } from "../support/server.ts";
import { example } from "./example.ts";

const server = useServer();

test("the sharded clean-up removes the old files", async () => {
  const { blocks, shell, launch, cwd } = example("clean-up", server.url);
  await shell(blocks[0]);
  const workers = await Promise.all([1, 2].map(() => launch(blocks[1], "Connected")));
  expect(await shell(blocks[2])).toMatch("Removed west/a.csv");
  expect(readdirSync(join(cwd, "data/exports"), { recursive: true }).filter((name) => name.includes(".csv"))).toEqual([
    "north/new.csv",
  ]);
  const [run] = (await server.client.jobs.runs("clean-up")).results;
  expect((await server.run(run!.workflowId)).output.results.map(({ removed }) => removed)).toEqual([1, 0, 2]);
  expect(await Promise.all(workers.map(({ stop }) => stop()))).toEqual([0, 0]);
});

test("the map-reduce counts words", async () => {
  const { blocks, shell, launch } = example("word-count", server.url);
  await launch(blocks[0], "Connected");
  await shell(blocks[1]);
  const [run] = (await server.client.jobs.runs("word-count")).results;
  expect((await server.run(run!.workflowId)).output).toEqual({
    counts: { to: 2, be: 3, or: 1, not: 1, let: 1, it: 1 },
  });
});

test("the shell jobs run on a server with a worker", async () => {
  const { blocks, shell, launch, cwd, env } = example("shell", server.url);
  const { printed, stop } = await launch(blocks[0], "Connected");
  env.DOWNBEAT_URL = /"url":"(.*?)"/.exec(printed)![1]!;
  expect(await shell(blocks[1])).toMatch(/Filesystem.*examples\/shell\/jobs\.yaml/s);
  expect(readdirSync(join(cwd, "data/archives"))).toEqual([expect.stringMatching(/\.tar\.gz$/)]);
  expect(await stop()).toBe(0);
});

test("the order callback is retried, and what never gets through is a dead letter", async () => {
  const { blocks, shell, launch } = example("order-callback", server.url);
  const { printed, stop } = await launch(blocks[0], "C3 ended");
  expect(printed).toBe(blocks[1]);
  expect(await shell(blocks[2])).toMatch("C3");
  expect(await stop()).toBe(0);
});
