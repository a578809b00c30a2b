import { Redis } from "ioredis";
import { BrokerServer, PASSWORD, type Sent } from "./broker-server.ts";
import { locate } from "./database-server.ts";
import { lacks } from "./missing.ts";
import { freePort } from "./ports.ts";

const program = locate("redis-server");

export class RedisServer extends BrokerServer {
  static isLacking = () => lacks(program, "Redis: install redis-server");

  static async start(): Promise<RedisServer> {
    return Object.assign(new RedisServer(), { port: await freePort() }).started();
  }

  get settings() {
    return { redisUrl: `redis://:${encodeURIComponent(PASSWORD)}@127.0.0.1:${this.port}` };
  }

  event = (name: string) => `redis:${name}`;

  resume(): Promise<void> {
    const options = {
      bind: "127.0.0.1",
      port: this.port,
      requirepass: PASSWORD,
      appendonly: "yes",
      appendfsync: "always",
    };
    const args = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
    return this.launch(program ?? "redis-server", args, /Ready to accept connections/);
  }

  async withClient<T>(use: (redis: Redis) => Promise<T>): Promise<T> {
    const redis = new Redis(this.settings.redisUrl, { retryStrategy: null }).on("error", () => {});
    return use(redis).finally(() => redis.disconnect());
  }

  async send(name: string, messages: Sent[]): Promise<void> {
    await this.withClient((redis) =>
      Promise.all(
        messages.map(({ body, id }) => redis.xadd(name, "*", "body", body, ...(id ? ["messageId", id] : []))),
      ),
    );
  }
}
