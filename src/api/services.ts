import type { Logger } from "pino";
import type { Directory } from "../access/directory.ts";
import type { Seal } from "../access/seal.ts";
import type { Secrets } from "../access/secrets.ts";
import type { Refusals } from "../gateways/refusals.ts";
import type { Courier } from "../alerts/courier.ts";
import type { XxlJobGateway } from "../gateways/xxl-job/gateway.ts";
import type { Fleet } from "../jobs/fleet.ts";
import type { Metrics } from "../metrics/metrics.ts";
import type { Feeds } from "../outbound/feeds/feeds.ts";
import type { Mailer } from "../outbound/mailer.ts";
import type { Catalog } from "../runtime/catalog.ts";
import type { Dispatcher } from "../runtime/dispatcher.ts";
import type { Presence } from "../runtime/presence.ts";
import type { RunReader } from "../runtime/run-reader.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Timers } from "../runtime/timers.ts";
import type { Store } from "../store/store.ts";
import type { Intake } from "../triggers/events/intake.ts";
import type { Readers } from "../triggers/events/readers.ts";
import type { ScheduleKind } from "../triggers/schedules/kind.ts";
import type { Door } from "./door.ts";
import type { Settings } from "./options.ts";

/** What routes call. */
export interface Services {
  store: Store;
  runtime: Runtime;
  catalog: Catalog;
  reader: RunReader;
  dispatcher: Dispatcher;
  presence: Presence;
  fleet: Fleet;
  refusals: Refusals;
  xxlJob: XxlJobGateway | undefined;
  feeds: Feeds;
  intake: Intake;
  readers: Readers;
  courier: Courier;
  mailer: Mailer;
  metrics: Metrics;
  seal: Seal;
  timers: Timers;
  schedules: ScheduleKind;
  directory: Directory;
  secrets: Secrets;
  door: Door;
  settings: Settings;
  version: string;
  /** Made up at each start, for the worker that runs in the server's own process. */
  ownToken: string;
  log: Logger;
}
