/** Every event that an outbox takes. */
import type { Report } from "../engine/ending.ts";
import type { Deciding } from "../engine/needs.ts";
import type { SubjectKind } from "../engine/subject.ts";
import { forget, observe, tell } from "./episodes.ts";
import { Outbox, type Outcome } from "./outbox.ts";

const events = {
  tell,
  observe,
  forget,
  *wake(outbox: Outbox): Deciding {
    if (outbox.exists) yield* outbox.send();
  },
  *errandDone(outbox: Outbox, { status, output, reason = "" }: Report): Deciding {
    if (!outbox.exists) return;
    outbox.tried(status === "COMPLETED" ? (output as unknown as Outcome) : { delivered: false, answer: reason });
  },
  *close(outbox: Outbox): Deciding {
    if (outbox.exists) outbox.close();
  },
};

export const OUTBOX: SubjectKind<Outbox, typeof events> = {
  table: "outboxes",
  *open(id, stored) {
    return new Outbox(id, stored);
  },
  events,
  repeatable: new Set<keyof typeof events>(["observe"]),
};
