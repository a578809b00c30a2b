import type { Logger } from "pino";
import type { Catalog } from "../runtime/catalog.ts";
import type { Dispatcher } from "../runtime/dispatcher.ts";
import type { Presence } from "../runtime/presence.ts";
import type { RunReader } from "../runtime/run-reader.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Timers } from "../runtime/timers.ts";
import type { Store } from "../store/store.ts";
import type { ScheduleKind } from "../triggers/schedules/kind.ts";

/** What routes call. */
export interface Services {
  store: Store;
  runtime: Runtime;
  catalog: Catalog;
  reader: RunReader;
  dispatcher: Dispatcher;
  presence: Presence;
  timers: Timers;
  schedules: ScheduleKind;
  hasScheduler: boolean;
  allowedHosts: readonly string[];
  version: string;
  log: Logger;
}
