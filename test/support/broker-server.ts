import type { SettingsInput } from "../../src/settings.ts";
import { Programs } from "./programs.ts";

/** Every broker asks for it, and it needs escaping in a URL. */
export const PASSWORD = "s3cr@t/pass";
export const LOGIN = `downbeat:${encodeURIComponent(PASSWORD)}`;

export interface Sent {
  body: string | Buffer;
  /** The publisher's message id. */
  id?: string;
}

/** A broker of the test's own, on free loopback ports. */
export abstract class BrokerServer extends Programs {
  port = 0;

  /** What a server needs to reach it. */
  abstract get settings(): SettingsInput;
  /** The event of a queue, topic or stream. */
  abstract event(name: string): string;
  /** Publishes in order with the broker's own client, making the destination if need be, and waits for its receipt. */
  abstract send(name: string, messages: Sent[]): Promise<void>;
  abstract resume(): Promise<void>;

  /** Kills it, and starts it again on the same port and data. */
  async restart(): Promise<void> {
    await this.crash();
    await this.resume();
  }

  protected async started(): Promise<this> {
    await this.resume().catch((error) => this.stop().then(() => Promise.reject(error)));
    return this;
  }
}
