/** When many subjects will wake at one moment, their steps are drafted in the seconds before, and then need only be written. */
import { setImmediate } from "node:timers/promises";
import type { Logger } from "pino";
import type { Timer } from "../engine/changes.ts";
import type { SubjectKind } from "../engine/subject.ts";
import { DRAFT_HOLDS_MS, type Draft, draftFor } from "./draft.ts";
import { Duty } from "./duty.ts";
import type { Runtime } from "./runtime.ts";

const LOOK_AGAIN_MS = 1000;
const AHEAD_MS = 5000;
/** Fewer are soon decided, and their tasks can then go to waiting workers in the same commit. */
const CROWD_SIZE = 500;
const MAX_DRAFTS = 20_000;
/** A draft holds its run's input, which may be large. */
const MAX_WEIGHT = 64 * 1024 * 1024;
const AT_ONCE = 50;

interface Crowd {
  /** By subject. One whose drafting failed has none, and is not tried again. */
  drafts: Map<string, Draft | undefined>;
  weight: number;
}

export class Crowds {
  readonly #runtime: Runtime;
  readonly #kind: SubjectKind;
  readonly #duty: Duty;
  readonly #byTime = new Map<number, Crowd>();
  #isStopped = false;

  constructor(runtime: Runtime, kind: SubjectKind, log: Logger) {
    this.#runtime = runtime;
    this.#kind = kind;
    this.#duty = new Duty("Deciding ahead", LOOK_AGAIN_MS, log, () => this.#draftNext());
  }

  async #draftNext(): Promise<void> {
    const { store, clock } = this.#runtime;
    const now = clock.now();
    for (const time of this.#byTime.keys())
      if (time + DRAFT_HOLDS_MS < now || time > now + AHEAD_MS) this.#byTime.delete(time);
    const search = { after: now, until: now + AHEAD_MS, size: CROWD_SIZE, limit: MAX_DRAFTS };
    const timers = await store.timers.nextCrowd(this.#kind.table, search);
    if (!timers[0]) return;

    const { dueAt } = timers[0];
    const crowd = this.#byTime.get(dueAt) ?? { drafts: new Map(), weight: 0 };
    this.#byTime.set(dueAt, crowd);
    const waiting = timers.filter(({ subjectId }) => !crowd.drafts.has(subjectId));
    while (waiting.length > 0 && crowd.weight < MAX_WEIGHT && clock.now() < dueAt && !this.#isStopped) {
      await Promise.all(waiting.splice(0, AT_ONCE).map((timer) => this.#draft(crowd, timer)));
      await setImmediate();
    }
  }

  async #draft(crowd: Crowd, timer: Timer): Promise<void> {
    // Its step is then decided at its time, which reports the failure.
    const draft = await draftFor(this.#runtime, this.#kind, timer).catch(() => undefined);
    crowd.drafts.set(timer.subjectId, draft);
    for (const subject of draft?.step.subjects.values() ?? []) crowd.weight += subject.weight;
  }

  take({ dueAt, subjectId, message }: Timer): Draft | undefined {
    const drafts = message ? undefined : this.#byTime.get(dueAt)?.drafts;
    const draft = drafts?.get(subjectId);
    drafts?.delete(subjectId);
    return draft;
  }

  stop(): Promise<void> {
    this.#isStopped = true;
    return this.#duty.stop();
  }
}
