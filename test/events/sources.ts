/** Every kind of source, on its real server, behind one face. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SettingsInput } from "../../src/settings.ts";
import { numbered, range } from "../feeds/broker-contract.ts";
import type { BrokerServer } from "../support/broker-server.ts";
import type { DatabaseServer } from "../support/database-server.ts";
import { sharedDialects } from "../support/databases.ts";
import { newFolder } from "../support/folders.ts";
import { KafkaServer } from "../support/kafka.ts";
import { MariaDb } from "../support/mariadb.ts";
import { NatsServer } from "../support/nats.ts";
import { Postgres } from "../support/postgres.ts";
import { RabbitMq } from "../support/rabbitmq.ts";
import { RedisServer } from "../support/redis.ts";

export interface Source {
  settings: SettingsInput;
  event(name: string): string;
  /** Adds the events numbered `from` up to `to`. */
  add(name: string, from: number, to: number): Promise<unknown>;
  /** The server that holds them. A directory has none. */
  host?: BrokerServer | DatabaseServer;
  stop(): unknown;
}

const ofBroker = (host: BrokerServer): Source => ({
  host,
  settings: host.settings,
  event: (name) => host.event(name),
  add: (name, from, to) => host.send(name, numbered(from, to)),
  stop: () => host.stop(),
});

async function ofDatabase(host: DatabaseServer): Promise<Source> {
  const url = await host.newDatabase();
  return {
    host,
    settings: { eventDatabase: [`shop=${url}`] },
    event: (name) => `table:shop/${name}?id=n&settleSeconds=1`,
    async add(name, from, to) {
      await host.query(url, `CREATE TABLE IF NOT EXISTS ${name} (n INT PRIMARY KEY)`);
      await host.query(url, `INSERT INTO ${name} VALUES (${range(from, to).join("), (")})`);
    },
    stop: () => host.stop(),
  };
}

/** A file's event has no `n`, so its size stands in. */
async function ofDirectory(): Promise<Source> {
  const folder = newFolder();
  return {
    settings: { eventDirectory: [folder.path], fileSettleSeconds: 1 },
    event: (name) => `file:${name}`,
    async add(name, from, to) {
      mkdirSync(join(folder.path, name), { recursive: true });
      for (const n of range(from, to)) writeFileSync(join(folder.path, name, `${10_000 + n}.csv`), "x".repeat(n));
    },
    stop: () => folder.remove(),
  };
}

export function sources(): [name: string, start: () => Promise<Source>][] {
  const brokers = { Kafka: KafkaServer, RabbitMQ: RabbitMq, JetStream: NatsServer, Redis: RedisServer };
  return [
    ...Object.entries(brokers)
      .filter(([, kind]) => !kind.isLacking())
      .map(([name, kind]) => [name, async () => ofBroker(await kind.start())]),
    ...sharedDialects().map((name) => [
      `a ${name} table`,
      async () => ofDatabase(await (name === "MariaDB" ? MariaDb : Postgres).start()),
    ]),
    ["a directory", ofDirectory],
  ];
}
