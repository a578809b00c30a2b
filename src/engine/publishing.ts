/** Handing an event to those who listen, from within a step. */
import type { EventRecord } from "../model/event.ts";
import { type Owner, groupOf } from "../model/owner.ts";
import { type Deciding, need } from "./needs.ts";
import { findUsable } from "./sharing.ts";
import type { Step } from "./step.ts";
import { subjectId } from "./subject.ts";

/** A handler, or with an empty name a group whose sensors may look for the event. */
export interface Listener extends Owner {
  handler: string;
}

export interface Arrival extends Pick<EventRecord, "messageId" | "key" | "payload" | "eventTime" | "depth"> {
  /** Why it cannot be handled. */
  problem?: string;
}

/** What an inbox receives. */
export interface Delivery extends Listener {
  event: string;
  arrivals: Arrival[];
}

export const inboxId = ({ namespace, group, handler }: Listener): string =>
  handler ? subjectId("inbox", namespace, handler) : subjectId("inbox", namespace, "", group);

/** Whose event it is: a run's, or a schedule's, of the workflow of this name. */
interface Publisher extends Owner {
  name: string;
  /** The event that started the run. */
  event?: string;
}

/** The stored workflow decides, as an inline one can take any name. */
function* mayHear({ namespace, group, name }: Publisher, listener: string): Deciding<boolean> {
  if (listener === group) return true;
  const stored = yield* findUsable({ namespace, group: listener }, "workflow", name);
  return stored !== undefined && groupOf(stored) === group;
}

export function* listenersOf(publisher: Publisher, event: string): Deciding<Listener[]> {
  const { namespace } = publisher;
  const listeners: Listener[] = [];
  for (const handler of yield* need(({ definitions }) => definitions.handlersOf(namespace, event))) {
    const group = groupOf(handler);
    if (yield* mayHear(publisher, group)) listeners.push({ namespace, group, handler: handler.name });
  }
  return listeners;
}

export function deliver(step: Step, listeners: readonly Listener[], event: string, arrival: Arrival): void {
  for (const listener of listeners) {
    const data: Delivery = { ...listener, event, arrivals: [arrival] };
    step.send("inboxes", inboxId(listener), { event: "receive", data });
  }
}

/** One of the server's own events, such as `downbeat:run_ended`. A handler may also name one thing: `…:report`. */
export function* announce(
  step: Step,
  publisher: Publisher,
  [event, name]: [event: string, name: string],
  arrival: () => Omit<Arrival, "messageId">,
): Deciding {
  const [general, named] = [`downbeat:${event}`, `downbeat:${event}:${name}`];
  // Otherwise a handler of every run's end would be set off by its own runs.
  for (const full of publisher.event === general ? [named] : [general, named]) {
    const listeners = yield* listenersOf(publisher, full);
    if (listeners.length > 0) deliver(step, listeners, full, { messageId: step.newId(), ...arrival() });
  }
}
