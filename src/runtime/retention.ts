/** Removes old history. A run goes by a step of its own, so one that is retried at that moment stays. */
import type { Logger } from "pino";
import { DAY } from "../calendar/wall-time.ts";
import { RUN } from "../engine/decide.ts";
import { DEFAULT_OWNER } from "../model/owner.ts";
import type { RetentionPolicy } from "../model/workflow-def.ts";
import type { Expired } from "../store/expiry.ts";
import { Duty } from "./duty.ts";
import type { Runtime } from "./runtime.ts";

const EVERY_MS = 60_000;
const BETWEEN_BATCHES_MS = 5;
const TALLY_DAYS = 35;

export class Retention {
  readonly #runtime: Runtime;
  readonly #defaultDays: number;
  readonly #duty: Duty;
  /** Pauses after each batch. */
  #sweep: AsyncGenerator<void> | undefined;

  constructor(runtime: Runtime, defaultDays: number, log: Logger) {
    this.#runtime = runtime;
    this.#defaultDays = defaultDays;
    this.#duty = new Duty("Removing old history", EVERY_MS, log, async () => {
      const sweep = this.#sweep ?? this.#sweepOf(DEFAULT_OWNER.namespace);
      this.#sweep = undefined;
      if ((await sweep.next()).done) return EVERY_MS;
      this.#sweep = sweep;
      return BETWEEN_BATCHES_MS;
    });
    runtime.on("commit", ({ definitions }) => {
      for (const { body } of definitions.values()) if (body && "retention" in body) this.#duty.hurry();
    });
  }

  async *#remove(
    what: "runs" | "slots",
    batches: AsyncGenerator<Expired[]>,
    except?: ReadonlyMap<string, unknown>,
  ): AsyncGenerator<void> {
    const runtime = this.#runtime;
    for await (const batch of batches) {
      const expired = batch.filter(({ name }) => !except?.has(name));
      if (what === "slots") await runtime.store.expiry.removeSlots(expired);
      else await Promise.all(expired.map(({ id, endTime }) => runtime.send(RUN, id, "expire", { endTime })));
      yield;
    }
  }

  async *#byAge(
    namespace: string,
    days: number,
    workflow?: string,
    except?: ReadonlyMap<string, unknown>,
  ): AsyncGenerator<void> {
    if (days === 0) return;
    const { store, clock } = this.#runtime;
    const cut = { before: clock.now() - days * DAY };
    yield* this.#remove("runs", store.expiry.runs(namespace, cut, workflow), except);
    yield* this.#remove("slots", store.expiry.slots(namespace, cut, workflow), except);
  }

  /** Where both kinds of run are counted, no age applies unless one is stated: a rare job keeps its last runs. */
  async *#byPolicy(
    namespace: string,
    workflow: string,
    { days, successes, failures }: RetentionPolicy,
  ): AsyncGenerator<void> {
    const { expiry } = this.#runtime.store;
    const isCounted = successes !== undefined && failures !== undefined;
    yield* this.#byAge(namespace, days ?? (isCounted ? 0 : this.#defaultDays), workflow);
    if (successes !== undefined)
      yield* this.#remove("runs", expiry.runs(namespace, { kept: successes }, workflow, "successes"));
    if (failures !== undefined)
      yield* this.#remove("runs", expiry.runs(namespace, { kept: failures }, workflow, "failures"));
    if (isCounted) yield* this.#remove("slots", expiry.slots(namespace, { kept: successes + failures }, workflow));
  }

  async *#sweepOf(namespace: string): AsyncGenerator<void> {
    const { store, clock } = this.#runtime;
    const policies = new Map<string, RetentionPolicy>();
    // Versions come in order, so the latest has the last word.
    for (const { name, retention } of await store.definitions.list(namespace, "workflow")) {
      if (retention) policies.set(name, retention);
      else policies.delete(name);
    }
    for (const [workflow, policy] of policies) yield* this.#byPolicy(namespace, workflow, policy);
    yield* this.#byAge(namespace, this.#defaultDays, undefined, policies);
    await store.expiry.removeTallies(namespace, clock.now() - TALLY_DAYS * DAY);
  }

  stop(): Promise<void> {
    return this.#duty.stop();
  }
}
