import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ExactNumber } from "../../src/model/json.ts";
import type { Incoming } from "../../src/outbound/feeds/feed.ts";
import { KafkaServer } from "../support/kafka.ts";
import { brokerContract, logContract, numbered, numbersOf, range } from "./broker-contract.ts";
import { never, newFeeds, startReader, until } from "./reader.ts";

describe.skipIf(KafkaServer.isLacking())("Kafka", () => {
  const broker = brokerContract(() => KafkaServer.start());
  logContract(broker);

  test(
    "it agrees with Java's client on compression, transactions, keys and partitions",
    { timeout: 120_000 },
    async () => {
      const feeds = newFeeds(broker().settings);
      await broker().createTopic("ours", 3);
      const keys = range(0, 10).map((n) => `187345678901234567${n}`);
      const request = {
        bootStrapServers: broker().servers,
        topic: "ours",
        value: "text",
        headers: { trace: 7 },
        keySerializer: "org.apache.kafka.common.serialization.LongSerializer",
      };
      for (const key of keys)
        await feeds.publishToKafka({ ...request, key: new ExactNumber(key) }, `task-${key}`, never);
      const printed = await broker().java(
        join(import.meta.dirname, "JavaClient.java"),
        broker().servers,
        String(keys.length),
      );
      expect(printed.trim().split("\n").sort()).toEqual(keys.map((key) => `${key} "text" 7 true`));
      const ours = await startReader(feeds, "kafka:ours").take(keys.length);
      expect(ours.map(({ id }) => id).sort()).toEqual(keys.map((key) => `task-${key}`));

      const events = await startReader(feeds, "kafka:java").take(5);
      expect(events.map(({ key, payload }) => [key, (payload.payload as string | null)?.length])).toEqual([
        ["gzip", 100_000],
        ["snappy", 100_000],
        ["lz4", 100_000],
        ["committed", 1],
        ["tombstone", undefined],
      ]);
    },
  );

  test("nodes share the partitions, and take over those of one that leaves", async () => {
    await broker().createTopic("wide", 4);
    const events: Incoming[] = [];
    const working = new Set<number>();
    const [one, other] = [1, 2].map((node) =>
      startReader(newFeeds(broker().settings), "kafka:wide", { events, before: () => working.add(node) }),
    );
    let sent = 0;
    const sendMore = async () => {
      await broker().send("wide", numbered(sent, (sent += 400)));
      return one!.take(sent);
    };
    await until(async () => (await sendMore()) && working.size === 2);
    await other!.stop();
    expect(numbersOf(await sendMore()).sort((a, b) => a - b)).toEqual(range(0, sent));
  });

  test("the outbound policy holds for the named servers, and for the brokers that they point to", async () => {
    const { servers } = broker();
    const byName = servers.replace("127.0.0.1", "localhost");
    const publish = (bootStrapServers: string, settings: object) =>
      newFeeds(settings).publishToKafka({ bootStrapServers, topic: "policy", value: 1 }, "id", never);
    const outboundDeny = ["127.0.0.0/8", "::1"];
    const refusal = (host: string) => ({ code: "FORBIDDEN", message: expect.stringContaining(`may not call ${host}`) });
    await expect(publish(servers, { outboundDeny })).rejects.toMatchObject(refusal("127.0.0.1"));
    await expect(publish(byName, { outboundDeny })).rejects.toMatchObject(refusal("localhost"));
    await expect(publish(byName, { outboundDeny, outboundAllow: ["localhost"] })).rejects.toMatchObject(
      refusal("127.0.0.1"),
    );
    await expect(publish(byName, {})).resolves.toBeUndefined();
  });
});
