import { describe, expect, test } from "vitest";
import { RabbitMq } from "../support/rabbitmq.ts";
import { brokerContract, numbered, numbersOf } from "./broker-contract.ts";
import { never, newFeeds, startReader, until } from "./reader.ts";

describe.skipIf(RabbitMq.isLacking())("RabbitMQ", () => {
  const broker = brokerContract(() => RabbitMq.start());

  test("each routing key of an exchange has its own queue, and a message that none takes is refused", async () => {
    const feeds = newFeeds(broker().settings);
    const publish = (key: string, n: number) =>
      feeds.publish(`amqp_exchange:shop?routingKey=${key}`, numbered(n, n + 1)[0]!, never);
    const orders = startReader(feeds, "amqp_exchange:shop?exchangeType=topic&routingKey=order.#");
    const paid = startReader(feeds, "amqp_exchange:shop?routingKey=*.paid");
    await Promise.all([orders.ready(), paid.ready()]);
    await publish("order.made", 1);
    await publish("order.paid", 2);
    await expect(publish("stock.low", 3)).rejects.toThrow("no queue is bound");
    expect(numbersOf(await orders.take(2))).toEqual([1, 2]);
    expect(numbersOf(await paid.take(1))).toEqual([2]);
  });

  test("a queue that exists is used with the arguments it has, and a broker's refusal is an error", async () => {
    const feeds = newFeeds(broker().settings);
    const options = { arguments: { "x-max-length": 1, "x-overflow": "reject-publish" } };
    await broker().withClient((channel) => channel.assertQueue("short", options));
    const [first, second] = numbered(1, 3);
    await feeds.publish("amqp_queue:short", first!, never);
    await expect(feeds.publish("amqp_queue:short", second!, never)).rejects.toThrow("nacked");
    expect(numbersOf(await startReader(feeds, "amqp_queue:short").take(1))).toEqual([1]);
  });

  test("a queue that is deleted ends the reading", async () => {
    const reader = startReader(newFeeds(broker().settings), "amqp_queue:gone");
    await reader.ready();
    await broker().withClient((channel) => channel.deleteQueue("gone"));
    expect((await until(() => reader.errors[0])).message).toBe("Cannot read amqp_queue:gone: the queue was deleted");
  });
});
