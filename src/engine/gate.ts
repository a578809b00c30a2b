/**
 * A gate has a number of places, and a line of tickets that wait for one. Every limit is a gate. A concurrency
 * limit frees a place when its holder ends; a rate limit frees it one window after the hand-out.
 */
import type { Owner } from "../model/owner.ts";
import type { Deciding } from "./needs.ts";
import { Subject, type SubjectKind } from "./subject.ts";
import type { Ticket } from "./task.ts";

interface GateHead extends Owner {
  capacity: number;
  held: number;
  waiting: number;
}

/** Who asks for a place: a task of a run, or with `seq` 0 the run itself. */
export interface Applicant {
  runId: string;
  seq: number;
  ticket: Ticket;
}

export interface Entry extends Applicant {
  owner: Owner;
  capacity: number;
}

const WAITING = "waiting:";
const HELD = "held:";

class Gate extends Subject<GateHead> {
  override readonly table = "gates";

  protected override deadline(): undefined {
    return undefined;
  }
}

/** The newest entry's capacity counts, so a changed limit takes effect with the first task that carries it. */
function* enter(gate: Gate, { owner, capacity, ...applicant }: Entry): Deciding {
  if (!gate.exists) gate.create({ ...owner, capacity, held: 0, waiting: 0 });
  gate.setPart(WAITING + applicant.ticket.id, applicant);
  Object.assign(gate.edit(), { capacity, waiting: gate.head.waiting + 1 });
}

function* leave(gate: Gate, { id }: Pick<Ticket, "id">): Deciding {
  for (const [prefix, count] of [
    [HELD, "held"],
    [WAITING, "waiting"],
  ] as const) {
    if ((yield* gate.part(prefix + id)) === undefined) continue;
    gate.setPart(prefix + id, undefined);
    gate.edit()[count]--;
    return;
  }
}

function* admit(gate: Gate): Deciding {
  if (!gate.exists) return;
  const places = Math.min(gate.head.capacity - gate.head.held, gate.head.waiting);
  if (places <= 0) return;
  for (const [key, applicant] of yield* gate.firstParts<Applicant>(WAITING, places)) {
    gate.setPart(key, undefined);
    gate.setPart(HELD + applicant.ticket.id, true);
    gate.edit().waiting--;
    gate.edit().held++;
    gate.step.send("runs", applicant.runId, { event: "admitted", data: applicant });
  }
}

export const GATE: SubjectKind<Gate> = {
  table: "gates",
  *open(id, stored) {
    return new Gate(id, stored);
  },
  events: { enter, leave },
  settle: admit,
};
