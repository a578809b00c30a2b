/** A step that is decided ahead of its time. The engine is pure, so it holds for as long as its needs get the same answers. */
import { isDeepStrictEqual } from "node:util";
import type { Timer } from "../engine/changes.ts";
import type { Deciding, Need } from "../engine/needs.ts";
import { Step } from "../engine/step.ts";
import type { SubjectKind } from "../engine/subject.ts";
import { drive } from "../model/answer.ts";
import { idSequence } from "../model/ids.ts";
import { fold, wakeFor } from "./folding.ts";
import type { Runtime } from "./runtime.ts";

/** Its runs bear the time that it was decided for, and its schedule looked at no later slot or deadline. */
export const DRAFT_HOLDS_MS = 1000;

export interface Draft {
  /** Closed. Its commit checks that the subject has not changed since. */
  step: Step;
  answers: [need: Need, answer: unknown][];
}

/** A need that is refused ends the work. */
function* noting<T>(work: Deciding<T>, answers: Draft["answers"]): Deciding<T> {
  for (let state = work.next(); ;) {
    if (state.done) return state.value;
    const answer = yield state.value;
    answers.push([state.value, answer]);
    state = work.next(answer);
  }
}

const nextId = idSequence(Math.random);

/** What a subject will do when this timer wakes it. Nothing is written. */
export async function draftFor({ store, sources }: Runtime, kind: SubjectKind, timer: Timer): Promise<Draft> {
  const { subjectId: id, dueAt: now } = timer;
  const step = new Step({ now, newId: () => nextId(now), random: Math.random });
  const answers: Draft["answers"] = [];
  const subject = await drive(noting(kind.open(id, await store.rows.head(kind.table, id)), answers), sources);
  await drive(noting(fold(kind, subject, [{ ...wakeFor(timer), timer }], step), answers), sources);
  store.encodeAhead(step.close());
  return { step, answers };
}

export function* holds({ step, answers }: Draft, now: number): Deciding<boolean> {
  if (now > step.now + DRAFT_HOLDS_MS) return false;
  try {
    for (const [need, answer] of answers) if (!isDeepStrictEqual(yield need, answer)) return false;
    return true;
  } catch {
    // The step that is decided in its place meets the same failure, and knows what to make of it.
    return false;
  }
}
