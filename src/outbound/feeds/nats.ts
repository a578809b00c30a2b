/** NATS JetStream. */
import {
  AckPolicy,
  type Consumer,
  DeliverPolicy,
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamManager,
  type JsMsg,
  type StoredMsg,
  jetstreamManager,
} from "@nats-io/jetstream";
import { type NatsConnection, connect, headers as newHeaders, nanos } from "@nats-io/transport-node";
import { BATCH_EVENTS, type Incoming, type Publisher, type Reading } from "./feed.ts";
import { digest, eventFromBytes } from "./incoming.ts";
import type { LogTarget } from "./names.ts";
import { CONNECT_MS, bounded, politely, using } from "./waiting.ts";

const KEY_HEADER = "messageKey";
const ACK_WAIT_MS = 10_000;
const PULL_MS = 2000;

function link(addresses: readonly string[]): Promise<NatsConnection> {
  const urls = addresses.map((address) => new URL(address));
  const [user, pass] = [urls[0]?.username, urls[0]?.password].map((part) => decodeURIComponent(part ?? ""));
  return connect({
    servers: urls.map(({ host }) => host),
    ...(pass ? { user, pass } : user ? { token: user } : {}),
    ...(urls[0]?.protocol === "tls:" && { tls: {} }),
    reconnect: false,
    timeout: CONNECT_MS,
    pingInterval: 10_000,
  });
}

/** The stream that keeps a subject. If there is none, one is made and named as Conductor would. */
async function streamOf(manager: JetStreamManager, subject: string): Promise<string> {
  const [found] = await manager.streams.names(subject).next();
  if (found) return found;
  const name = subject
    .replaceAll("*", "ANY")
    .replaceAll(">", "ALL")
    .replaceAll(/[./\\]/g, "_")
    .toUpperCase();
  return (await manager.streams.add({ name, subjects: [subject] })).config.name;
}

async function consumerOf(
  manager: JetStreamManager,
  stream: string,
  durable: string,
  target: LogTarget,
): Promise<Consumer> {
  const { consumers } = manager.jetstream();
  return consumers.get(stream, durable).catch(async (error: unknown) => {
    if (!(error instanceof JetStreamApiError) || error.code !== JetStreamApiCodes.ConsumerNotFound) throw error;
    await manager.consumers.add(stream, {
      durable_name: durable,
      filter_subject: target.name,
      ack_policy: AckPolicy.Explicit,
      ack_wait: nanos(ACK_WAIT_MS),
      deliver_policy: target.start === "latest" ? DeliverPolicy.New : DeliverPolicy.All,
    });
    return consumers.get(stream, durable);
  });
}

/** A stream that is made anew counts from 1 again, so the time is part of an id. */
function eventFrom(message: JsMsg | StoredMsg): Incoming {
  const [headers, time] =
    "ack" in message
      ? [message.headers, Number(message.timestampNanos / 1_000_000n)]
      : [message.header, message.time.getTime()];
  const id = headers?.get("Nats-Msg-Id") || `${time}-${message.seq}`;
  return eventFromBytes({ id, key: headers?.get(KEY_HEADER), time }, message.data);
}

/** Waits for one message, and adds those that are there already. */
async function pull(consumer: Consumer): Promise<JsMsg[]> {
  const first = await consumer.next({ expires: PULL_MS });
  if (!first) return [];
  const batch = [first];
  const more = Math.min(first.info.pending, BATCH_EVENTS - 1);
  if (more > 0)
    for await (const message of await consumer.fetch({ max_messages: more, expires: 1000 })) batch.push(message);
  return batch.sort((one, other) => one.seq - other.seq);
}

export function read(urls: readonly string[], target: LogTarget, named: string, reading: Reading): Promise<void> {
  const durable =
    named ||
    `${reading.consumer.replaceAll(/[^\w-]/g, "_").slice(0, 64)}_${digest(`${reading.consumer} ${target.name}`).slice(0, 12)}`;
  return using(link(urls), reading.signal, async (connection) => {
    const lost = new AbortController();
    const signal = AbortSignal.any([reading.signal, lost.signal]);
    void connection.closed().then((error) => lost.abort(error ?? new Error("the connection was closed")));
    const manager = await bounded(jetstreamManager(connection), signal);
    const stream = await bounded(streamOf(manager, target.name), signal);
    const consumer = await bounded(consumerOf(manager, stream, durable, target), signal);
    let delivered = 0;

    /** Older messages may be with another node, or a dead one. To keep the order, they are read from the stream first. */
    async function deliverInOrder(batch: JsMsg[], last: number): Promise<void> {
      const { num_ack_pending: held, ack_floor: floor, config } = await bounded(consumer.info(), signal);
      // Before its first acknowledgement, a consumer that skipped the stream's past does not tell where it began.
      const isKnown = floor.stream_seq > 0 || config.deliver_policy === DeliverPolicy.All;
      const seen = Math.max(delivered, floor.stream_seq);
      const isAlone = held <= batch.length || !isKnown;
      let events = batch.filter(({ seq }) => isAlone || seq <= seen).map(eventFrom);
      for (let seq = seen + 1; !isAlone && seq <= last;) {
        const next = { seq, next_by_subj: config.filter_subject || target.name };
        const stored = await bounded(manager.streams.getMessage(stream, next), signal);
        if (!stored || stored.seq > last) break;
        seq = stored.seq + 1;
        events.push(eventFrom(stored));
        if (events.length < BATCH_EVENTS) continue;
        await reading.deliver(events);
        events = [];
      }
      if (events.length > 0) await reading.deliver(events);
      delivered = Math.max(delivered, last);
    }

    reading.onReady();
    for (;;) {
      const batch = await bounded(pull(consumer), signal);
      const last = batch.at(-1);
      if (!last) continue;
      const tell = (word: "working" | "ack" | "nak"): void => {
        if (!connection.isClosed()) for (const message of batch) message[word]();
      };
      const keepAlive = setInterval(() => tell("working"), ACK_WAIT_MS / 4);
      try {
        await deliverInOrder(batch, last.seq);
        tell("ack");
        await bounded(connection.flush(), signal);
      } catch (error) {
        tell("nak");
        await politely(connection.flush());
        throw error;
      } finally {
        clearInterval(keepAlive);
      }
    }
  });
}

export async function open(urls: readonly string[], subject: string, onLost: () => void): Promise<Publisher> {
  const connection = await link(urls);
  void connection.closed().then(onLost);
  try {
    const manager = await jetstreamManager(connection);
    await streamOf(manager, subject);
    const client = manager.jetstream();
    return {
      async send({ id, body, key, headers: given }) {
        const headers = newHeaders();
        for (const [name, value] of Object.entries({ ...given, ...(key && { [KEY_HEADER]: key }) }))
          headers.set(name, value);
        await client.publish(subject, body, { msgID: id, headers });
      },
      close: () => connection.close(),
    };
  } catch (error) {
    await connection.close();
    throw error;
  }
}
