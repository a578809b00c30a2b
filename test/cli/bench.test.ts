import { expect, test } from "vitest";
import { useServer } from "../support/server.ts";
import { terminal } from "./terminal.ts";

const server = useServer();

test("bench plays as many runs as it is told to, to their end", async () => {
  const cli = terminal(server.url);
  const { count, latencyMs } = await cli.json("bench --count 30 --steps 2 --concurrency 4");
  expect(count).toBe(30);
  expect(Object.keys(latencyMs)).toEqual(["p50", "p90", "p99", "max"]);
  const { results, totalHits } = await server.ok("GET /workflow/search?query=status=COMPLETED");
  expect(totalHits).toBe(30);
  expect((await server.run(results[0].workflowId)).tasks).toHaveLength(2);
  expect(await cli.ok("bench --count 1")).toMatch(/^Throughput: \d+ runs a second.*\nLatency: +p50 [\d.]+ ms/);
  expect(await cli.fails("bench --count 0")).toContain("from 1 to");
});
