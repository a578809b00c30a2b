import type { HandOut, Route } from "../engine/hand-outs.ts";
import type { Dispatcher } from "../runtime/dispatcher.ts";
import type { Bid, Taker } from "../runtime/line.ts";
import type { Member, Place } from "./member.ts";
import type { Router } from "./routing.ts";

const AFTER_FAILURE_MS = 1000;

/** Holds a place with any worker that has one, until the task shows which of them it should go to. */
class CrewBid implements Bid, Place {
  readonly madeAt = performance.now();
  job: string | undefined;
  readonly #crew: Crew;
  #member: Member;

  constructor(crew: Crew, member: Member) {
    this.#crew = crew;
    this.#member = member;
    member.reserve(this);
  }

  readonly seat = (route: Route): { session: string; workerId: string } => {
    if (this.job === undefined) {
      const held = this.#member;
      held.release(this);
      this.#member = this.#crew.choose(route, held);
      this.#member.reserve(this);
      this.job = route.name;
    }
    return { session: this.#member.id, workerId: this.#member.name };
  };

  settle(handOut?: HandOut): void {
    if (handOut) this.#member.give(handOut, this.#crew);
    this.#member.release(this);
  }
}

/** The workers that are connected to this node and serve one queue. To the dispatcher they are one taker. */
export class Crew implements Taker {
  readonly queue: string;
  readonly members = new Set<Member>();
  /** Those with room, in the order of their last task. */
  readonly free = new Set<Member>();
  readonly line: ReturnType<Dispatcher["attach"]>;
  readonly #router: Router;
  #rest: NodeJS.Timeout | undefined;

  constructor(queue: string, dispatcher: Dispatcher, router: Router) {
    this.queue = queue;
    this.#router = router;
    this.line = dispatcher.attach(queue, this);
  }

  get wantsMore(): boolean {
    return this.free.size > 0 && !this.#rest;
  }

  bid(): Bid {
    const [member] = this.free;
    if (!member) throw new Error("No worker has room");
    return new CrewBid(this, member);
  }

  choose(route: Route, held: Member): Member {
    const member = this.#router.choose(this.queue, route, held, this.free);
    if (this.free.size > 1 && this.free.delete(member)) this.free.add(member);
    return member;
  }

  close(): void {
    this.#rest ??= setTimeout(() => {
      this.#rest = undefined;
      this.line.wake();
    }, AFTER_FAILURE_MS).unref();
  }

  disband(): void {
    this.line.detach();
    for (const member of this.members) member.leave(this);
  }
}
