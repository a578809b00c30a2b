import { spawnSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { eventually } from "../support/api.ts";
import { useDatabases } from "../support/databases.ts";
import { BIN } from "../support/server-process.ts";
import { spawnServer } from "../support/server.ts";
import { startStub } from "../support/stub.ts";
import { http } from "../support/tasks.ts";

const newDatabase = useDatabases();

function refusal(...args: string[]): string {
  const { status, stderr } = spawnSync(process.execPath, [BIN, "serve", "--port", "0", ...args], {
    encoding: "utf8",
    timeout: 50_000,
  });
  expect(status).toBe(1);
  return stderr;
}

describe("starting", () => {
  it("refuses to have log-in both on and off", async () => {
    expect(refusal("--db", await newDatabase(), "--auth", "--insecure-no-auth")).toContain("contradicts --auth");
  });

  it("refuses a database of a kind that it lacks", () => {
    expect(refusal("--db", "mongodb://127.0.0.1/jobs")).toContain("no store for mongodb:");
  });

  it("refuses a SQLite file or a port that another server has", async () => {
    const db = await newDatabase();
    const { url } = await spawnServer(["--db", db]);
    expect(refusal("--db", db)).toContain("Another Downbeat is using");
    expect(refusal("--db", await newDatabase(), "--port", new URL(url).port)).toContain("is in use");
  });
});

describe("on SIGTERM", () => {
  it("ends polls, lets a call in hand finish, stores its result, and exits", async () => {
    const db = await newDatabase();
    const first = await spawnServer(["--db", db]);
    const stopping = () => eventually(() => expect(first.process.log.map(({ msg }) => msg)).toContain("Stopping"));
    const { url, received } = await startStub(() => stopping().then(() => "done"));
    const id = await first.start([http("call", url, { readTimeOut: 60_000 })]);
    const poll = first.ok("GET /tasks/poll/batch/idle?timeout=5000");
    await eventually(async () => expect([received.length, (await first.ok("GET /workers")).totalHits]).toEqual([1, 1]));

    expect(await first.process.kill("SIGTERM")).toBe(0);
    expect(await poll).toEqual([]);
    const second = await spawnServer(["--db", db]);
    expect([(await second.run(id)).output.response.body, received.length]).toEqual(["done", 1]);
  });

  it("hands back a call that outlasts the grace period, at no cost to its retries", async () => {
    const db = await newDatabase();
    const first = await spawnServer(["--db", db, "--shutdown-seconds", "0"]);
    const { url, received } = await startStub(() => (received.length > 1 ? "again" : undefined));
    const id = await first.start([http("call", url, { readTimeOut: 60_000 })]);
    await eventually(() => expect(received.length).toBe(1));
    expect(await first.process.kill("SIGTERM")).toBe(0);
    expect((await (await spawnServer(["--db", db])).ended(id)).tasks).toMatchObject([
      { status: "COMPLETED", retryCount: 0 },
    ]);
  });
});
