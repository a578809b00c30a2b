/**
 * The executors of one gateway. Each has a session, and the node that has the session makes all calls to it. Its own
 * calls may reach any node, and when its node is gone, another takes the session over before that would end.
 */
import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { SESSION, type SessionHead, sessionId } from "../engine/sessions.ts";
import type { Owner } from "../model/owner.ts";
import { effectQueueId } from "../model/queue.ts";
import type { Fenced, Hello } from "../model/worker-protocol.ts";
import { Duty } from "../runtime/duty.ts";
import { type Driver, Executor, type GatewayParts, type Identity, type Note, type Told } from "./executor.ts";
import { type Served, ServedHandlers } from "./served.ts";

const EVERY_MS = 1000;
/** Well before the other nodes end a silent node's sessions. */
const TAKE_OVER_MS = 4000;
/** An executor says that it is leaving before it reports the tasks that this has interrupted. */
const LAST_RESULTS_MS = 15_000;
const WITHDRAW_MS = 3000;
const MAX_GAP_MS = 5000;

export interface Protocol<D extends Driver> {
  gateway: string;
  /** After this long without a heartbeat, an executor is lost. */
  silenceMs: number;
  concurrency: number;
  handlers(served: Served, executor: Executor<D>): string[];
  hasNamedHandlers(executor: Executor<D>): boolean;
  drive(this: void, executor: Executor<D>): D;
}

export type Session = SessionHead & { note: Note };

const heartbeats = (session: string): string => effectQueueId(`EXECUTOR ${session}`);

export class Executors<D extends Driver> {
  /** By session: those that this node looks after. */
  readonly local = new Map<string, Executor<D>>();
  readonly #parts: GatewayParts;
  readonly #protocol: Protocol<D>;
  readonly #served: ServedHandlers;
  readonly #duty: Duty;
  readonly #greetings = new Map<string, Promise<Executor<D>>>();
  /** By session: the last heartbeat that this node knows of. */
  readonly #heardAt = new Map<string, number>();
  #listeningSince = 0;
  #lastRound = -Infinity;

  constructor(parts: GatewayParts, protocol: Protocol<D>) {
    this.#parts = parts;
    this.#protocol = protocol;
    this.#served = new ServedHandlers(parts.runtime.store);
    this.#duty = new Duty(`Watching ${protocol.gateway} executors`, EVERY_MS, parts.log, () => this.#round());
    parts.runtime.on("commit", ({ definitions }) => definitions.size > 0 && this.#duty.hurry());
  }

  /** The same on every node, and after a restart. */
  #uuidOf({ namespace, group }: Owner, key: string): string {
    const digits = hash("sha256", JSON.stringify([this.#protocol.gateway, namespace, group, key]));
    return digits.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
  }

  sessionOf(owner: Owner, key: string): string {
    return sessionId(this.#uuidOf(owner, key));
  }

  #isOurs = (head: SessionHead | undefined): head is Session =>
    (head as Partial<Session> | undefined)?.note?.gateway === this.#protocol.gateway && !head?.ending;

  async #stored(session: string): Promise<Session | undefined> {
    const head = (await this.#parts.runtime.store.rows.head("sessions", session))?.head as SessionHead | undefined;
    return this.#isOurs(head) ? head : undefined;
  }

  /** On all nodes. */
  async sessions(namespace: string): Promise<Session[]> {
    return (await this.#parts.runtime.store.fleet.sessions({ namespace })).filter(this.#isOurs);
  }

  async tasksOf(session: string): Promise<Fenced[]> {
    return this.#parts.runtime.store.fleet.tasksOf(session, []);
  }

  /** The executor, if this node looks after it. */
  here(session: string): Executor<D> | undefined {
    const executor = this.local.get(session);
    return executor?.member.isOpen ? executor : undefined;
  }

  async noteOf(session: string): Promise<Note | undefined> {
    return (this.here(session) ?? (await this.#stored(session)))?.note;
  }

  /** Another process has the executor's address now, so what the session holds is lost. */
  async end(session: string): Promise<void> {
    const { runtime, fleet } = this.#parts;
    const member = this.here(session)?.member;
    if (member) return fleet.end(member);
    const stored = await this.#stored(session);
    if (stored) await runtime.send(SESSION, session, "end", { connection: stored.connection });
  }

  /** A heartbeat of an executor that has been admitted. */
  async hear(owner: Owner, identity: Omit<Identity, "gateway">, token: string | undefined): Promise<void> {
    const { runtime, presence, admission } = this.#parts;
    const session = this.sessionOf(owner, identity.key);
    const note = { ...identity, gateway: this.#protocol.gateway, isInherited: false };
    presence.sawPoll(heartbeats(session), "");
    const executor = this.here(session);
    if (executor) {
      Object.assign(executor, { note, token });
      this.#heardAt.set(session, runtime.clock.now());
      executor.leave(undefined);
      return this.#revise(executor);
    }
    const stored = await this.#stored(session);
    const isElsewhere = stored && stored.node !== this.#parts.fleet.node && runtime.store.database.isShared;
    const lacksToken = stored?.note.isInherited && token !== (await admission.tokenOf(owner));
    const hasChanged = stored && JSON.stringify({ ...stored.note, isInherited: false }) !== JSON.stringify(note);
    if (!isElsewhere || lacksToken || hasChanged) await this.#greet(owner, note, token, stored);
  }

  /** The executor says that it is stopping. */
  async leave(owner: Owner, key: string, token: string | undefined): Promise<void> {
    const session = this.sessionOf(owner, key);
    const stored = await this.#stored(session);
    const executor = this.here(session) ?? (stored && (await this.#greet(owner, stored.note, token, stored)));
    executor?.leave(this.#parts.runtime.clock.now());
    this.#duty.hurry();
  }

  /** Takes logs and results on any node. Resolves once they are on disk; what is stale changes nothing. */
  async report(session: string, { logs = [], progress = [], results = [] }: Told): Promise<void> {
    const reporter = this.here(session)?.member ?? { id: session, reporting: new Map(), letGo() {} };
    await this.#parts.fleet.take(reporter, { logs, progress, results });
  }

  #greet(
    owner: Owner,
    note: Note,
    token: string | undefined,
    stored?: Pick<Session, "serial">,
    unreachableSince?: number,
  ): Promise<Executor<D>> {
    const { runtime, fleet } = this.#parts;
    const session = this.sessionOf(owner, note.key);
    const greet = async (): Promise<Executor<D>> => {
      const executor = new Executor(this.#parts, owner, note, token, this.#protocol.drive);
      Object.assign(executor, { unreachableSince, isWithdrawn: unreachableSince !== undefined });
      const hello: Hello = {
        type: "hello",
        protocol: 1,
        id: this.#uuidOf(owner, note.key),
        serial: Math.max(runtime.clock.now(), (stored?.serial ?? 0) + 1),
        name: note.address,
        ...(await this.#offer(executor)),
        concurrency: this.#protocol.concurrency,
        holding: [],
        draining: false,
      };
      executor.greeted(await fleet.greet(hello, owner, executor));
      this.local.set(session, executor);
      this.#heardAt.set(session, runtime.clock.now());
      executor.look();
      return executor;
    };
    const greeting = this.#greetings.get(session) ?? greet().finally(() => this.#greetings.delete(session));
    this.#greetings.set(session, greeting);
    return greeting;
  }

  async #offer(executor: Executor<D>): Promise<Pick<Hello, "handlers" | "labels" | "servesAny">> {
    const { gateway, labels } = executor.note;
    const handlers = this.#protocol.handlers(await this.#served.of(executor.owner), executor);
    const servesAny = !executor.isWithdrawn && !this.#protocol.hasNamedHandlers(executor);
    return { handlers: executor.isWithdrawn ? [] : handlers, labels: { ...labels, gateway }, servesAny };
  }

  async #revise(executor: Executor<D>): Promise<void> {
    const offer = await this.#offer(executor);
    const { member } = executor;
    const { handlers, labels, servesAny } = member.hello;
    if (member.isOpen && !isDeepStrictEqual(offer, { handlers, labels, servesAny }))
      await this.#parts.fleet.revise(member, offer);
  }

  /** Looks again at once what its executors serve. */
  refresh(): void {
    this.#duty.hurry();
  }

  async #round(): Promise<void> {
    const { clock } = this.#parts.runtime;
    for (const [session, executor] of this.local) {
      if (executor.member.isClosed) {
        this.local.delete(session);
        this.#heardAt.delete(session);
        continue;
      }
      // Its lease is its heartbeats, which are far rarer than a worker's pings.
      executor.member.heardAt = performance.now();
      executor.look();
    }
    await this.#takeOver();
    // No silence counts from a time when the database was away.
    if (performance.now() - this.#lastRound > MAX_GAP_MS) this.#listeningSince = clock.now();
    this.#lastRound = performance.now();
    await Promise.all(Array.from(this.local.values(), (executor) => this.#tend(executor)));
  }

  async #tend(executor: Executor<D>): Promise<void> {
    const { runtime, presence, fleet } = this.#parts;
    const { member, leftAt } = executor;
    const now = runtime.clock.now();
    const isSilent = (time = 0): boolean => now - Math.max(time, this.#listeningSince) > this.#protocol.silenceMs;
    if (leftAt === undefined && !isSilent(this.#heardAt.get(member.id))) {
      const isOutOfReach = performance.now() - (executor.unreachableSince ?? Infinity) > WITHDRAW_MS;
      return isOutOfReach && !executor.isWithdrawn && member.load === 0
        ? this.#withdraw(executor)
        : this.#revise(executor);
    }

    const heardAt = await presence.lastPoll(heartbeats(member.id));
    this.#heardAt.set(member.id, heardAt);
    if (leftAt === undefined) {
      if (isSilent(heardAt)) await fleet.end(member);
    } else if (heardAt > leftAt) executor.leave(undefined);
    else if (executor.leftAt === leftAt && (member.load === 0 || now - leftAt > LAST_RESULTS_MS)) {
      await Promise.allSettled(member.reporting.values());
      member.close();
      await fleet.end(member, true);
    }
  }

  /** Its heartbeats may go on for ever. Ending its session ends the broadcasts that wait for it, and no more come. */
  async #withdraw({ owner, note, token, member, unreachableSince }: Executor<D>): Promise<void> {
    await Promise.allSettled(member.reporting.values());
    await this.#parts.fleet.end(member);
    await this.#greet(owner, note, token, member.hello, unreachableSince);
  }

  async #takeOver(): Promise<void> {
    const { runtime, fleet, admission } = this.#parts;
    const nodes = await runtime.store.fleet.silentNodes(runtime.clock.now() - TAKE_OVER_MS);
    for (const node of nodes.filter((one) => one !== fleet.node)) {
      const taking = (await runtime.store.fleet.ofNode(node)).map(async ({ id }) => {
        const stored = await this.#stored(id);
        if (stored?.node !== node) return;
        const owner = { namespace: stored.namespace, group: stored.group };
        await this.#greet(owner, { ...stored.note, isInherited: true }, await admission.tokenOf(owner), stored);
      });
      await Promise.all(taking);
    }
  }

  stop(): Promise<void> {
    return this.#duty.stop();
  }
}
