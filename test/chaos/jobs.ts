/** What the fleet serves, and the clients that keep it busy. */
import { setTimeout as sleep } from "node:timers/promises";
import { groupBy } from "./groups.ts";
import type { Load } from "./load.ts";

/** How many children the root of the MAP job adds, and each of those. */
export const BRANCHING = [2, 2];

export const JOBS = [
  { name: "single", handler: "shaky", retryCount: 1000 },
  { name: "sharded", handler: "shaky", mode: "SHARD", shards: 5, retryCount: 1000 },
  { name: "mapped", handler: "split", mode: "MAP", reduce: "gather", retryCount: 1000 },
  { name: "broadcast", handler: "steady", mode: "BROADCAST" },
  { name: "once", handler: "steady", mode: "SHARD", shards: 3, retryCount: 1000, onWorkerLost: "FAIL" },
];

/** Its calls fail until an item's input is mended. So an item stays live until it is fired, whatever the timing. */
const SCENE = { name: "scene", handler: "deliver", retryCount: 1, backoff: ["1d"] };
const ITEMS = "/retry-scenes/scene/items";
const PACE_MS = 800;

export interface SeenOfJobs {
  /** The id that the start with each key was answered with. */
  starts: Map<string, string>;
  /** Items that had one key and were live at one moment. */
  liveItems: { key: string; ids: string[] }[];
}

/** The item may have moved on, or this may be the repeat of a call whose answer was lost. */
const isSettled = (status: number) => [200, 404, 409].includes(status);

export class JobLoad {
  readonly seen: SeenOfJobs = { starts: new Map(), liveItems: [] };
  readonly #load: Load;
  #loops: Promise<void>[] = [];
  #turns = 0;
  #items = 0;
  #isStarting = true;

  constructor(load: Load) {
    this.#load = load;
  }

  async #ask(...call: Parameters<Load["call"]>): Promise<any> {
    return JSON.parse((await this.#load.call(...call)) || "{}");
  }

  async begin(): Promise<void> {
    await this.#load.call("POST", "/apply", { jobs: JOBS, retryScenes: [SCENE] });
    const loop = async (act: () => Promise<void>) => {
      for (; this.#isStarting; await sleep(PACE_MS)) await act();
    };
    this.#loops = [() => this.#runJob(), () => this.#playItem()].flatMap((act) => [loop(act), loop(act)]);
  }

  async #runJob(): Promise<void> {
    const { name } = JOBS[this.#turns % JOBS.length]!;
    const idempotencyKey = `${name}${this.#turns++}`;
    const { workflowId } = await this.#ask("POST", `/jobs/${name}/run`, { idempotencyKey });
    if (workflowId) this.seen.starts.set(idempotencyKey, workflowId);
  }

  /** Adds one key on several nodes at once and lets it die. Its replay then races another item for the key. */
  async #playItem(): Promise<void> {
    const number = this.#items++;
    const key = `item${number}`;
    const add = () => this.#ask("POST", ITEMS, { key });
    const ids = (await Promise.all([add(), add(), add()])).map(({ id }) => id);
    if (!ids.every(Boolean)) return;
    this.seen.liveItems.push({ key, ids });

    await this.#exhaust(key);
    const replay = (body: object) => this.#load.call("POST", `/dead-letters/${ids[0]}/replay`, body, isSettled);
    await (number % 2 ? Promise.all([replay({}), add()]) : replay({ input: { isMended: true } }));
    await this.#exhaust(key);
  }

  async #exhaust(key: string): Promise<void> {
    while (this.#isStarting && (await this.fireWaiting(key)) > 0) await sleep(PACE_MS / 2);
  }

  /** Notes which items are live, and fires those that wait for their backoff. Returns how many are live. */
  async fireWaiting(onlyKey?: string): Promise<number> {
    const { results = [] } = await this.#ask("GET", `${ITEMS}?status=RUNNING${onlyKey ? `&key=${onlyKey}` : ""}`);
    for (const [key, items] of groupBy<string, any>(results, (item) => item.key)) {
      this.seen.liveItems.push({ key, ids: items.map(({ id }) => id) });
      if (items.some(({ nextAttemptTime }) => nextAttemptTime > Date.now()))
        await this.#load.call("POST", `${ITEMS}/${key}/fire`, undefined, isSettled);
    }
    return results.length;
  }

  async stop(): Promise<void> {
    this.#isStarting = false;
    await Promise.all(this.#loops);
  }
}
