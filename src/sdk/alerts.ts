import type { ChannelAnswer, Delivery, RecipientView, RuleView, Silence } from "../model/alert.ts";
import type { Page } from "../model/page.ts";
import { Named } from "./access.ts";
import { type Connection, Resource, path } from "./connection.ts";
import type { RecipientInput, RuleInput, Search, SilenceInput } from "./inputs.ts";

export type DeliverySearch = Search & { recipient?: string; status?: Delivery["status"] };

class Recipients extends Named<RecipientView, RecipientInput> {
  /** Sends a test message. A refusal by the channel is an answer, not an error. */
  async test(name: string): Promise<ChannelAnswer> {
    return this.http.json("POST", path`/alerts/recipients/${name}/test`);
  }
}

export class Alerts extends Resource {
  readonly recipients: Recipients;
  readonly rules: Named<RuleView, RuleInput>;
  readonly silences: Named<Silence, SilenceInput>;

  constructor(http: Connection) {
    super(http);
    this.recipients = new Recipients(http, "/alerts/recipients");
    this.rules = new Named(http, "/alerts/rules");
    this.silences = new Named(http, "/alerts/silences");
  }

  /** The messages that were sent, tried or silenced, newest first. */
  deliveries(search: DeliverySearch = {}): Promise<Page<Delivery>> {
    return this.http.json("GET", "/alerts/deliveries", { query: search });
  }
}
