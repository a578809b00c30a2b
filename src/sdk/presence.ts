/** Who has been seen in the last 30 seconds. */
import type { Page } from "../model/page.ts";
import { Resource } from "./connection.ts";
import type { Paging } from "./inputs.ts";

export interface WorkerView {
  workerId: string;
  queues: string[];
  lastPollTime: number;
}

export interface NodeView {
  name: string;
  lastSeenTime: number;
}

export class Workers extends Resource {
  list(paging: Paging = {}): Promise<Page<WorkerView>> {
    return this.http.json("GET", "/workers", { query: paging });
  }
}

export class Nodes extends Resource {
  list(paging: Paging = {}): Promise<Page<NodeView>> {
    return this.http.json("GET", "/nodes", { query: paging });
  }
}
