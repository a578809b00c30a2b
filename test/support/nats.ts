import { type JetStreamManager, jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { BrokerServer, LOGIN, PASSWORD, type Sent } from "./broker-server.ts";
import { locate } from "./database-server.ts";
import { lacks } from "./missing.ts";
import { freePort } from "./ports.ts";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const program = locate("nats-server", "/usr/sbin");

export class NatsServer extends BrokerServer {
  static isLacking = () => lacks(program, "NATS: install nats-server");

  static async start(): Promise<NatsServer> {
    return Object.assign(new NatsServer(), { port: await freePort() }).started();
  }

  get settings() {
    return { natsUrl: [`nats://${LOGIN}@127.0.0.1:${this.port}`] };
  }

  event = (name: string) => `jsm:${name}`;

  resume(): Promise<void> {
    writeFileSync(join(this.folder, "nats.conf"), "max_payload: 4MB\n");
    const args = ["-c", "nats.conf", "-a", "127.0.0.1", "-p", String(this.port), "-js", "-sd", this.folder];
    return this.launch(
      program ?? "nats-server",
      [...args, "--user", "downbeat", "--pass", PASSWORD],
      /Server is ready/,
    );
  }

  async withClient<T>(use: (manager: JetStreamManager) => Promise<T>): Promise<T> {
    const connection = await connect({
      servers: `127.0.0.1:${this.port}`,
      user: "downbeat",
      pass: PASSWORD,
      reconnect: false,
    });
    return jetstreamManager(connection)
      .then(use)
      .finally(() => connection.close());
  }

  send(subject: string, messages: Sent[]): Promise<void> {
    return this.withClient(async (manager) => {
      const [stream] = await manager.streams.names(subject).next();
      if (!stream) await manager.streams.add({ name: subject.replaceAll(".", "_").toUpperCase(), subjects: [subject] });
      const client = manager.jetstream();
      await Promise.all(messages.map(({ body, id }) => client.publish(subject, body, id ? { msgID: id } : {})));
    });
  }
}
