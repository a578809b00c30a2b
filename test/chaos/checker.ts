/** Holds what the clients saw against what the database has. */
import { taskIdOf } from "../../src/model/ids.ts";
import { batchesOf } from "../../src/store/copy.ts";
import type { Database, Table } from "../../src/store/database.ts";
import { HEADS, PARTS, TASKS } from "../../src/store/tables.ts";
import type { Seen } from "./load.ts";

export interface Firing {
  slot: number;
  at: number;
}

export interface Stored {
  runs: Map<string, { status: string; key?: string; schedule?: string }>;
  tasks: Map<string, { name: string; status: string; endTime: number; token?: number }>;
  firings: Map<string, Firing[]>;
}

async function* rowsOf(database: Database, table: Table): AsyncGenerator<any> {
  for await (const rows of batchesOf(database, table)) yield* rows;
}

function add<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!groups.get(key)?.push(item)) groups.set(key, [item]);
}

export async function readStored(database: Database): Promise<Stored> {
  const stored: Stored = { runs: new Map(), tasks: new Map(), firings: new Map() };
  for await (const { id, head } of rowsOf(database, HEADS.runs)) {
    const { status, idempotencyKey, correlationId } = JSON.parse(head);
    stored.runs.set(id, { status, key: idempotencyKey, schedule: correlationId });
  }
  for await (const { run_id: runId, seq, body } of rowsOf(database, TASKS)) {
    const { ref, status, endTime, output } = JSON.parse(body);
    stored.tasks.set(taskIdOf(runId, seq), { name: `${runId} ${ref}`, status, endTime, token: output.token });
  }
  for await (const { subject_id: id, part_key: key, body } of rowsOf(database, PARTS)) {
    const schedule = key === "input" && stored.runs.get(id)?.schedule;
    if (schedule)
      add(stored.firings, schedule, { slot: JSON.parse(body)._scheduledTime, at: JSON.parse(body)._executedTime });
  }
  return stored;
}

function* aboutRuns({ starts }: Seen, { runs }: Stored): Generator<string> {
  const byKey = new Map<string, string[]>();
  for (const [id, { status, key }] of runs) {
    if (key) add(byKey, key, id);
    if (status !== "COMPLETED") yield `unfinished run: ${id} is ${status}`;
  }
  for (const [key, ids] of byKey) if (ids.length > 1) yield `doubled key: ${key} has the runs ${ids.join()}`;
  for (const [key, ids] of starts)
    for (const id of ids) if (runs.get(id)?.key !== key) yield `lost start: ${key} was answered with ${id}`;
}

function* aboutTasks({ handOuts, results }: Seen, { tasks }: Stored): Generator<string> {
  const [handedOut, counted] = [new Set<string>(), new Set<string>()];
  for (const one of handOuts) if (handedOut.size === handedOut.add(one).size) yield `two holders: ${one}`;
  for (const { name, status } of tasks.values()) {
    if (status === "COMPLETED" && counted.size === counted.add(name).size) yield `counted twice: ${name}`;
  }
  for (const { taskId, token, acknowledgedAt } of results) {
    const task = tasks.get(taskId);
    // A result that comes after its attempt has timed out is acknowledged, and rightly dropped.
    const wasLate = task?.status === "TIMED_OUT" && task.endTime <= acknowledgedAt + 5;
    if (!wasLate && task?.token !== token) yield `lost result: ${taskId} got ${token}, and has ${JSON.stringify(task)}`;
  }
}

function* aboutSlots(
  { firings }: Stored,
  periods: Map<string, number>,
  from: number,
  until: number,
): Generator<string> {
  for (const [name, fired] of firings) {
    const slots = new Set<number>();
    for (const { slot, at } of fired) {
      if (slots.size === slots.add(slot).size) yield `doubled slot: ${name} at ${slot}`;
      if (at < slot || slot > Date.now()) yield `early slot: ${name} at ${slot} fired at ${at}`;
    }
  }
  for (const [name, period] of periods) {
    const slots = new Set(firings.get(name)?.map(({ slot }) => slot));
    for (let slot = Math.ceil(from / period) * period; slot <= until; slot += period)
      if (!slots.has(slot)) yield `lost slot: ${name} at ${slot}`;
  }
}

/** Each violation begins with its kind. Every slot from `from` to `until` must have fired. */
export function violations(
  seen: Seen,
  stored: Stored,
  periods: Map<string, number>,
  from: number,
  until: number,
): string[] {
  return [
    ...seen.surprises,
    ...aboutRuns(seen, stored),
    ...aboutTasks(seen, stored),
    ...aboutSlots(stored, periods, from, until),
  ];
}
