/** RabbitMQ's queues and exchanges. */
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { type Channel, type ChannelModel, type Message, connect } from "amqplib";
import { BATCH_EVENTS, type Incoming, type Publisher, type Reading } from "./feed.ts";
import { digest, eventFromBytes } from "./incoming.ts";
import type { AmqpTarget } from "./names.ts";
import { CONNECT_MS, bounded, politely, using } from "./waiting.ts";

const KEY_HEADER = "messageKey";
const NOT_FOUND = 404;

interface Link {
  model: ChannelModel;
  close(): Promise<void>;
}

async function link(url: string, onLost: (error: Error) => void): Promise<Link> {
  const socket = new AbortController();
  const options = { timeout: CONNECT_MS, noDelay: true, signal: socket.signal };
  const model = await connect(url, options);
  model.on("error", onLost).on("close", (error?: Error) => onLost(error ?? new Error("the connection was closed")));
  // A broker that is short of memory stops reading, and so never answers a goodbye.
  return { model, close: () => politely(model.close()).then(() => socket.abort()) };
}

/** What exists is used as it is, since declaring it with other arguments is an error. A failed check ends its channel. */
async function ensure(
  model: ChannelModel,
  check: (channel: Channel) => Promise<unknown>,
  declare: (channel: Channel) => Promise<unknown>,
): Promise<void> {
  const attempt = async (action: typeof check): Promise<void> => {
    const channel = (await model.createChannel()).on("error", () => {});
    await action(channel);
    await channel.close();
  };
  await attempt(check).catch((error: { code?: number }) =>
    error.code === NOT_FOUND ? attempt(declare) : Promise.reject(error),
  );
}

function ensureQueue(model: ChannelModel, name: string, target: AmqpTarget): Promise<void> {
  const { durable, autoDelete, maxPriority, isExchange } = target;
  // One reader at a time keeps the order. Only a queue that nobody else declares can be given that argument.
  const own = isExchange && !target.bindQueueName ? { "x-single-active-consumer": true } : {};
  return ensure(
    model,
    (channel) => channel.checkQueue(name),
    (channel) => channel.assertQueue(name, { durable, autoDelete, maxPriority, arguments: own }),
  );
}

function ensureTarget(model: ChannelModel, target: AmqpTarget): Promise<void> {
  const { name, exchangeType, durable, autoDelete } = target;
  if (!target.isExchange) return ensureQueue(model, name, target);
  return ensure(
    model,
    (channel) => channel.checkExchange(name),
    (channel) => channel.assertExchange(name, exchangeType, { durable, autoDelete }),
  );
}

/** Nothing else tells a redelivery from a second message with the same body, and a repeat is better than a loss. */
function eventFrom({ content, properties }: Message): Incoming {
  const { messageId, timestamp, headers } = properties;
  const key: unknown = headers?.[KEY_HEADER];
  // The protocol says seconds, but many publishers write milliseconds.
  const time = typeof timestamp === "number" ? timestamp * (timestamp < 1e11 ? 1000 : 1) : undefined;
  return eventFromBytes(
    { id: messageId || randomUUID(), key: typeof key === "string" ? key : undefined, time },
    content,
  );
}

export function read(url: string, target: AmqpTarget, reading: Reading): Promise<void> {
  const { name, isExchange, routingKey, bindQueueName } = target;
  const queue = isExchange
    ? (bindQueueName ?? `bound_to_${name}_${digest(`${reading.consumer} ${routingKey}`).slice(0, 12)}`)
    : name;
  const lost = new AbortController();
  const signal = AbortSignal.any([reading.signal, lost.signal]);
  const fail = (error: Error): void => lost.abort(error);
  const arrivals = new EventEmitter();
  const waiting: Message[] = [];

  async function subscribe(model: ChannelModel): Promise<Channel> {
    await ensureTarget(model, target);
    const channel = (await model.createChannel()).on("error", fail);
    if (isExchange) {
      await ensureQueue(model, queue, target);
      await channel.bindQueue(queue, name, routingKey);
    }
    await channel.prefetch(BATCH_EVENTS);
    await channel.consume(queue, (message) => {
      if (!message) return fail(new Error("the queue was deleted"));
      waiting.push(message);
      arrivals.emit("message");
    });
    return channel;
  }

  return using(link(url, fail), signal, async ({ model }) => {
    const channel = await bounded(subscribe(model), signal);
    reading.onReady();
    for (;;) {
      if (waiting.length === 0) await once(arrivals, "message", { signal });
      // Lets the rest of what has arrived join the batch.
      await setImmediate();
      signal.throwIfAborted();
      const batch = waiting.splice(0);
      await reading.deliver(batch.map(eventFrom));
      signal.throwIfAborted();
      for (const last of batch.slice(-1)) channel.ack(last, true);
    }
  });
}

export async function open(url: string, target: AmqpTarget, onLost: () => void): Promise<Publisher> {
  const connection = await link(url, onLost);
  const [exchange, routingKey] = target.isExchange ? [target.name, target.routingKey] : ["", target.name];
  try {
    await bounded(ensureTarget(connection.model, target), undefined);
    const channel = await bounded(connection.model.createConfirmChannel(), undefined);
    // A message that no queue takes is returned, and then confirmed all the same.
    const returned = new Set<unknown>();
    let cause: unknown;
    channel.on("return", ({ properties }: Message) => returned.add(properties.messageId));
    channel.on("error", (error) => (cause = error)).on("close", onLost);
    return {
      async send({ id, body, key, headers }) {
        const properties = {
          messageId: id,
          contentType: "application/json",
          deliveryMode: target.deliveryMode,
          timestamp: Math.floor(Date.now() / 1000),
          headers: { ...headers, ...(key && { [KEY_HEADER]: key }) },
          mandatory: true,
        };
        await new Promise<void>((resolve, reject) =>
          channel.publish(exchange, routingKey, Buffer.from(body), properties, (error) =>
            error ? reject(cause ?? error) : resolve(),
          ),
        );
        if (returned.has(id)) throw new Error("no queue is bound to take the message");
      },
      close: () => connection.close(),
    };
  } catch (error) {
    await connection.close();
    throw error;
  }
}
