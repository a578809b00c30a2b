/** Keeps the roster: one subject whose parts are its entries, and a copy in memory that requests are checked against. */
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Deciding, Rows } from "../engine/needs.ts";
import { Subject, type SubjectKind, subjectId } from "../engine/subject.ts";
import { type Answer, after } from "../model/answer.ts";
import type { Escort } from "../runtime/folding.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { type Entry, Roster, namesOf } from "./roster.ts";

/**
 * On a shared database a node trusts its copy this long, and a change is answered this much later. So a revoked token
 * is refused on every node by the time of the answer, though requests do not ask the database.
 */
const LEASE_MS = 250;

const ID = subjectId("directory", "");

const keyOf = (entry: Entry): string => hash("sha256", [entry.kind, ...namesOf(entry)].join("/"), "base64url");

function load(rows: Rows): Answer<Roster> {
  return after(rows.firstParts(ID, "", 2 ** 31 - 1), (parts) => new Roster(parts.map(([, entry]) => entry as Entry)));
}

/** The roster as it is, and the means to change it. A refusal leaves all as it was. */
export interface Draft {
  roster: Roster;
  now: number;
  put(this: void, entry: Entry): void;
  remove(this: void, entry: Entry): void;
}

class DirectorySubject extends Subject {
  override readonly table = "directories";

  override get isActive(): boolean {
    return false;
  }

  protected override deadline(): undefined {
    return undefined;
  }
}

function* edit(subject: DirectorySubject, change: (draft: Draft) => unknown): Deciding<unknown> {
  // An earlier event of this step may have changed entries that are not stored yet.
  const parts = yield* subject.firstParts<Entry>("", 2 ** 30);
  const writes = new Map<string, Entry | undefined>();
  const reply = change({
    roster: new Roster(parts.map(([, entry]) => entry)),
    now: subject.now,
    put: (entry) => writes.set(keyOf(entry), entry),
    remove: (entry) => writes.set(keyOf(entry), undefined),
  });
  if (writes.size > 0) subject.create({ namespace: "", group: "" });
  for (const [key, entry] of writes) subject.setPart(key, entry);
  return reply;
}

const DIRECTORY: SubjectKind<DirectorySubject, { edit: typeof edit }> = {
  table: "directories",
  *open(id, stored) {
    return new DirectorySubject(id, stored);
  },
  events: { edit },
};

export class Directory {
  /** The last roster that was read, which may be out of date. */
  known = new Roster([]);
  readonly #runtime: Runtime;
  #version: number | undefined;
  #reading: { trustedUntil: number; roster: Answer<Roster> } | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  current(): Answer<Roster> {
    const now = performance.now();
    if (this.#reading && now < this.#reading.trustedUntil) return this.#reading.roster;
    const trustedUntil = this.#runtime.store.database.isShared ? now + LEASE_MS : Infinity;
    const roster = this.#read();
    const reading = (this.#reading = { trustedUntil, roster: roster as Answer<Roster> });
    roster.then(
      (read) => (reading.roster = read),
      () => (reading.trustedUntil = 0),
    );
    return roster;
  }

  async #read(): Promise<Roster> {
    const { rows } = this.#runtime.store;
    const version = (await rows.head("directories", ID))?.version;
    if (version === this.#version) return this.known;
    // Read after the version, it is at least as new.
    const roster = await load(rows);
    [this.known, this.#version] = [roster, version];
    return roster;
  }

  /** Resolves once every node goes by the change. */
  async change<T>(change: (draft: Draft) => T, audit?: Escort["audit"]): Promise<T> {
    const reply = await this.#runtime
      .send(DIRECTORY, ID, "edit", change, { audit })
      .finally(() => (this.#reading = undefined));
    if (this.#runtime.store.database.isShared) await sleep(LEASE_MS);
    return reply as T;
  }
}
