import { describe, expect, test } from "vitest";
import { RedisServer } from "../support/redis.ts";
import { brokerContract, logContract, numbered, numbersOf, range } from "./broker-contract.ts";
import { newFeeds, startReader, until } from "./reader.ts";

describe.skipIf(RedisServer.isLacking())("Redis Streams", () => {
  const broker = brokerContract(() => RedisServer.start());
  logContract(broker);

  test("an entry's own fields are the event", async () => {
    const id = await broker().withClient((redis) => redis.xadd("app:orders", "*", "id", "7", "body", "正文"));
    const [event] = await startReader(newFeeds(broker().settings), "redis:app:orders").take(1);
    expect(event).toMatchObject({ id, payload: { id: "7", body: "正文" } });
  });

  test("what a stuck node holds is delivered first by another, and what was trimmed meanwhile is set aside", async () => {
    const feeds = newFeeds(broker().settings);
    await broker().send("stuck", numbered(0, 300));
    let isStuck = false;
    startReader(feeds, "redis:stuck", { before: () => new Promise(() => (isStuck = true)) });
    await until(() => isStuck);
    await broker().withClient((redis) => redis.xtrim("stuck", "MAXLEN", 299));
    const [trimmed, ...rest] = await startReader(feeds, "redis:stuck").take(300);
    expect(trimmed!.problem).toContain("deleted");
    expect(numbersOf(rest)).toEqual(range(1, 300));
  });
});
