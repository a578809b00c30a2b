/** The way in for every event. Each subject has a mailbox, and whatever has gathered there becomes its next step. */
import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Changes, Timer } from "../engine/changes.ts";
import type { Sources } from "../engine/needs.ts";
import { type Circumstances, Step } from "../engine/step.ts";
import type { DataOf, ReplyOf, SubjectKind } from "../engine/subject.ts";
import { drive } from "../model/answer.ts";
import { DownbeatError, isPassing } from "../model/errors.ts";
import { idSequence } from "../model/ids.ts";
import { LIMITS } from "../model/limits.ts";
import { OutcomeUnknown } from "../store/database.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "./clock.ts";
import type { Draft } from "./draft.ts";
import { type Envelope, type Escort, type Rider, fold, wakeFor } from "./folding.ts";
import { Stepper, type Target } from "./stepper.ts";

const MAX_EVENTS_IN_STEP = 256;
/** Enough to get past a pooled connection that died with a restart of the database. */
const RETRY_PAUSES_MS = [20, 200];
const INSIST_PAUSE_MS = 1000;

interface Mailbox {
  target: Target;
  envelopes: Envelope[];
}

/** A kind of subject, as far as those who send it events must know it. */
interface Addressee<Events> extends Omit<SubjectKind, "events"> {
  events: Events;
}

interface Options<Reply> extends Escort<Reply> {
  isFirst?: boolean;
  onDecided?(reply: Reply): void;
}

export class Runtime extends EventEmitter<{ commit: [Changes]; flush: [ms: number]; idle: [] }> {
  readonly store: Store;
  readonly sources: Sources;
  readonly clock: Clock;
  /** Set by the dispatcher, whose hand-offs ride in the steps that queue their tasks. */
  newRider: () => Rider | undefined = () => undefined;
  readonly #stepper: Stepper;
  readonly #mailboxes = new Map<string, Mailbox>();
  readonly #nextId = idSequence(Math.random);
  #pending = 0;
  #isStopping = false;

  constructor(store: Store, sources: Sources, clock: Clock) {
    super();
    this.store = store;
    this.sources = sources;
    this.clock = clock;
    this.#stepper = new Stepper({
      store,
      sources,
      circumstances: () => this.#circumstances(),
      newRider: () => this.newRider(),
      onCommit: (changes) => this.emit("commit", changes),
      onFlush: (ms) => this.emit("flush", ms),
    });
  }

  readonly newId = (): string => this.#nextId(this.clock.now());

  #circumstances(): Circumstances {
    return { now: this.clock.now(), newId: this.newId, random: Math.random };
  }

  /** Resolves with the event's reply once its step is on disk. */
  send<Events, Event extends keyof Events & string>(
    kind: Addressee<Events>,
    id: string,
    event: Event,
    data: DataOf<Events[Event]>,
    options?: Options<ReplyOf<Events[Event]>>,
  ): Promise<ReplyOf<Events[Event]>> {
    return new Promise((resolve, reject) => {
      if (this.#pending >= LIMITS.pendingEvents) {
        throw new DownbeatError("OVERLOADED", "The server has more work waiting than it can take; try again shortly");
      }
      this.#post(kind as SubjectKind, id, { event, data, ...options, resolve, reject });
    });
  }

  /** For an event that nobody else would send again: keeps trying for as long as the database is away. */
  async insist<Events, Event extends keyof Events & string>(
    kind: Addressee<Events>,
    id: string,
    event: Event,
    data: DataOf<Events[Event]>,
  ): Promise<void> {
    await this.persist(() => this.send(kind, id, event, data));
  }

  /** The same for any work that may be repeated. */
  async persist<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!isPassing(error) || this.#isStopping) throw error;
        await sleep(INSIST_PAUSE_MS, undefined, { ref: false });
      }
    }
  }

  /** Delivers a timer that is due. Timers bound their own number, so overload never turns one away. */
  fire(kind: SubjectKind, timer: Timer, draft?: Draft): Promise<unknown> {
    const { event, data } = timer.message ?? wakeFor(timer);
    return new Promise((resolve, reject) =>
      this.#post(kind, timer.subjectId, { event, data, timer, resolve, reject }, draft),
    );
  }

  /** The reply that an event would get. Nothing is written. */
  rehearse<Events, Event extends keyof Events & string>(
    addressee: Addressee<Events>,
    id: string,
    event: Event,
    data: DataOf<Events[Event]>,
  ): Promise<ReplyOf<Events[Event]>> {
    const kind = addressee as SubjectKind;
    return new Promise((resolve, reject) => {
      const envelope: Envelope = { event, data, resolve, reject };
      const decide = async (): Promise<void> => {
        const view = await drive(kind.open(id, await this.store.rows.head(kind.table, id)), this.sources);
        await drive(fold(kind, view, [envelope], new Step(this.#circumstances())), this.sources);
      };
      decide().then(() => answer(envelope), reject);
    });
  }

  #post(kind: SubjectKind, id: string, envelope: Envelope, draft?: Draft): void {
    this.#pending++;
    const busy = this.#mailboxes.get(id);
    if (busy) return void busy.envelopes.push(envelope);
    const mailbox = { target: this.#stepper.target(kind, id, draft), envelopes: [envelope] };
    this.#mailboxes.set(id, mailbox);
    void this.#drain(mailbox);
  }

  async #drain({ target, envelopes }: Mailbox): Promise<void> {
    // Events that are posted together, such as a batch of claims, share the first step too.
    await Promise.resolve();
    while (envelopes.length > 0) {
      const batch = envelopes.splice(0, MAX_EVENTS_IN_STEP);
      await this.#deliver(target, batch);
      this.#pending -= batch.length;
    }
    this.#mailboxes.delete(target.id);
    this.#stepper.remember(target.view);
    if (this.#pending === 0) this.emit("idle");
  }

  async #deliver(target: Target, envelopes: Envelope[], failures = 0): Promise<void> {
    try {
      await this.#stepper.step(target, envelopes);
      envelopes.forEach(answer);
    } catch (error) {
      if (!isPassing(error) && envelopes.length > 1) {
        // One bad event fails alone.
        for (const envelope of envelopes) await this.#deliver(target, [envelope]);
        return;
      }
      const pauseMs = isPassing(error) && error.code === "UNAVAILABLE" ? RETRY_PAUSES_MS[failures] : undefined;
      const again: Envelope[] = [];
      for (const envelope of envelopes) {
        const isSafe =
          !(error instanceof OutcomeUnknown) || envelope.timer || target.kind.repeatable?.has(envelope.event);
        if (pauseMs !== undefined && isSafe) again.push(Object.assign(envelope, { isFirst: false }));
        else envelope.reject(error);
      }
      if (again.length === 0) return;
      await sleep(pauseMs);
      await this.#deliver(target, again, failures + 1);
    }
  }

  /** Waits for the events that it has taken. */
  async stop(): Promise<void> {
    this.#isStopping = true;
    while (this.#pending > 0) await new Promise<void>((resolve) => this.once("idle", resolve));
  }
}

function answer(envelope: Envelope): void {
  if (envelope.refusal) envelope.reject(envelope.refusal);
  else envelope.resolve(envelope.reply as never);
}
