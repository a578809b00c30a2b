/** Holds what the clients saw against what the database has. */
import { add } from "./groups.ts";
import type { Seen } from "./load.ts";
import type { Stored } from "./stored.ts";

function* aboutRuns({ starts }: Seen, { runs }: Stored): Generator<string> {
  const byKey = new Map<string, string[]>();
  for (const [id, { kind, status, key }] of runs) {
    // A retry item's key is free again once it has ended.
    if (key && kind !== "RETRY") add(byKey, key, id);
    if (kind === "WORKFLOW" && status !== "COMPLETED") yield `unfinished run: ${id} is ${status}`;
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
