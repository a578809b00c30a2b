/** Why executors do not get tasks. They are stored, so that every node shows what any node has seen. */
import type { Logger } from "pino";
import type { Deciding } from "../engine/needs.ts";
import { Subject, type SubjectKind, subjectId } from "../engine/subject.ts";
import { LIMITS } from "../model/limits.ts";
import type { Owner } from "../model/owner.ts";
import { cut } from "../model/payload.ts";
import type { Refusal } from "../model/worker.ts";
import { Duty } from "../runtime/duty.ts";
import type { Runtime } from "../runtime/runtime.ts";

const ID = subjectId("refusals", "");
const KEPT = 200;
const KEPT_MS = 300_000;
/** Whoever can reach a gateway can be refused, so this is all the writing that strangers can cause. */
const SAVE_EVERY_MS = 1000;

type Who = Pick<Refusal, "gateway" | "namespace" | "group" | "address">;
/** By `keyOf`; without a refusal for an executor that has been let in since. */
type News = Map<string, Refusal | undefined>;

interface Head extends Owner {
  refusals: Refusal[];
}

const short = (text: string): string => cut(text, LIMITS.nameCharacters);
const keyOf = ({ gateway, namespace, group, address }: Who): string =>
  JSON.stringify([gateway, namespace, group, address]);

function merged(stored: readonly Refusal[], news: News, now: number): Refusal[] {
  return [...stored.filter((one) => !news.has(keyOf(one))), ...news.values()]
    .filter((one): one is Refusal => one !== undefined && now - one.lastTime < KEPT_MS)
    .sort((a, b) => b.lastTime - a.lastTime)
    .slice(0, KEPT);
}

class Board extends Subject<Head> {
  override readonly table = "directories";

  protected override deadline(): undefined {
    return undefined;
  }
}

function* post(board: Board, news: News): Deciding {
  const refusals = merged(board.exists ? board.head.refusals : [], news, board.now);
  board.create({ namespace: "", group: "", refusals });
}

const BOARD: SubjectKind<Board, { post: typeof post }> = {
  table: "directories",
  *open(id, stored) {
    return new Board(id, stored);
  },
  events: { post },
  repeatable: new Set(["post"]),
};

export class Refusals {
  readonly #runtime: Runtime;
  readonly #duty: Duty;
  readonly #unsaved: News = new Map();

  constructor(runtime: Runtime, log: Logger) {
    this.#runtime = runtime;
    this.#duty = new Duty("Saving refusals", SAVE_EVERY_MS, log, () => this.#save());
  }

  note({ gateway, namespace, group, address }: Who, cause: Refusal["cause"], message: string): void {
    const who = { gateway, namespace: short(namespace), group: short(group), address: short(address) };
    const refusal = {
      ...who,
      cause,
      message: cut(message, LIMITS.reasonCharacters),
      lastTime: this.#runtime.clock.now(),
    };
    if (this.#unsaved.size < KEPT || this.#unsaved.has(keyOf(who))) this.#unsaved.set(keyOf(who), refusal);
  }

  forget(who: Who): void {
    this.#unsaved.set(keyOf(who), undefined);
  }

  /** Newest first. */
  async recent(): Promise<Refusal[]> {
    const { store, clock } = this.#runtime;
    const news = new Map(this.#unsaved);
    const head = (await store.rows.head("directories", ID))?.head as Head | undefined;
    return merged(head?.refusals ?? [], news, clock.now());
  }

  async #save(): Promise<void> {
    const news = new Map(this.#unsaved);
    if (news.size === 0) return;
    await this.#runtime.send(BOARD, ID, "post", news);
    for (const [key, refusal] of news) if (this.#unsaved.get(key) === refusal) this.#unsaved.delete(key);
  }

  stop(): Promise<void> {
    return this.#duty.stop();
  }
}
