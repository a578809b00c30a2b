/** Changes to the shape of a workflow. Each takes a definition and gives another, with the task to select in it. */
import { startsWith, valueAt, withValue } from "../drafts/json-paths.ts";
import { type Branch, type Path, type Step, idOf, isFork, isSwitch, listIn, outline } from "../graph/outline.ts";
import type { Json, JsonObject } from "../sdk.ts";
import { dagIn, isNode, newWant, withEachWant, withWants } from "./dag-edits.ts";
import { JOIN_LISTS, redirected, stepsOf } from "./references.ts";

export interface Edited {
  value: JsonObject;
  selected?: Path;
}

/** Tasks that move as one: a fork and its join, or else one task. */
interface Unit {
  at: Path;
  tasks: Json[];
}

const indexOf = (path: Path): number => Number(path.at(-1));
const beside = (path: Path, distance: number): Path => path.with(-1, indexOf(path) + distance);

function isPair(definition: JsonObject, at: Path): boolean {
  const [first, second] = [at, beside(at, 1)].map((path) => valueAt(definition, [...path, "type"]));
  return typeof first === "string" && isFork({ type: first }) && second === "JOIN";
}

function unitAt(definition: JsonObject, path: Path): Unit {
  const at = isPair(definition, beside(path, -1)) ? beside(path, -1) : path;
  const list = listIn(valueAt(definition, at.slice(0, -1))) as Json[];
  return { at, tasks: list.slice(indexOf(at), indexOf(at) + (isPair(definition, at) ? 2 : 1)) };
}

function spliced(definition: JsonObject, at: Path, removed: number, added: Json[] = []): JsonObject {
  const list = listIn(valueAt(definition, at.slice(0, -1))) as Json[];
  return withValue(definition, at.slice(0, -1), list.toSpliced(indexOf(at), removed, ...added));
}

const stepsByRef = (definition: JsonObject): Map<string, Step> =>
  new Map(stepsOf(definition).map((step) => [step.ref, step]));
const lastOfBranches = (fork: Step): Step[] => fork.branches.flatMap(({ steps }) => steps.slice(-1));

/** A join that named the last task of each branch goes on doing so, and no join or edge names a task that is gone. */
export function withJoinsKept(before: JsonObject, after: JsonObject): JsonObject {
  const [old, current] = [stepsByRef(before), stepsByRef(after)];
  let result = withEachWant(after, (want) => (old.has(want.task) && !current.has(want.task) ? undefined : want));
  for (const step of current.values()) {
    for (const key of JOIN_LISTS) {
      const refs = listIn(valueAt(result, [...step.path, key])) as string[];
      const kept = refs.filter((ref) => current.has(ref) || !old.has(ref));
      if (kept.length < refs.length) result = withValue(result, [...step.path, key], kept);
    }
  }
  for (const fork of current.values()) {
    const was = old.get(fork.ref);
    if (fork.type !== "FORK_JOIN" || !was || !isPair(after, fork.path)) continue;
    const joined = listIn(valueAt(before, [...beside(was.path, 1), "joinOn"]));
    const namesAll = (ends: Step[]): boolean =>
      ends.length === joined.length && ends.every(({ ref }) => joined.includes(ref));
    const ends = lastOfBranches(fork);
    if (joined.length === 0 || !namesAll(lastOfBranches(was)) || namesAll(ends)) continue;
    // A switch completes before its case does. A join that names nothing waits for whole branches.
    const refs = ends.some(isSwitch) ? [] : ends.map(({ ref }) => ref);
    result = withValue(result, [...beside(fork.path, 1), "joinOn"], refs);
  }
  return result;
}

function freeName(wanted: string, taken: ReadonlySet<string>): string {
  const stem = wanted.replace(/_\d+$/, "");
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${stem}_${count}`;
  return name;
}

export function rename(definition: JsonObject, { path, ref }: Step, to: string): Edited {
  const renamed = withValue(definition, [...path, "taskReferenceName"], to);
  // What names a reference that two tasks share stays with the other.
  const isShared = ref === "" || ref === "workflow" || stepsOf(renamed).some((other) => other.ref === ref);
  return { value: isShared ? renamed : redirected(renamed, ref, to) };
}

/** A reference that the workflow has already is given a number. */
export function insert(definition: JsonObject, at: Path, tasks: Json[]): Edited {
  const existing = new Set(stepsOf(definition).map(({ ref }) => ref));
  let added: JsonObject = { tasks };
  const steps = stepsOf(added);
  const taken = new Set([...existing, ...steps.map(({ ref }) => ref)]);
  for (const step of steps.filter(({ ref }) => existing.has(ref))) {
    const ref = freeName(step.ref, taken);
    taken.add(ref);
    added = rename(added, step, ref).value;
  }
  return { value: withJoinsKept(definition, spliced(definition, at, 0, added.tasks as Json[])), selected: at };
}

/** As `insert`, but a new node of a DAG depends on the node before its place, if there is one. */
export function add(definition: JsonObject, at: Path, tasks: Json[]): Edited {
  if (!isNode(definition, at)) return insert(definition, at, tasks);
  const dag = dagIn(definition);
  const upstream = dag.nodeAround({ path: beside(at, -1) });
  const path = placeAfter(definition, undefined);
  const { value } = insert(definition, path, tasks);
  return { value: upstream ? withWants(value, { path }, [newWant(dag, upstream)]) : value, selected: path };
}

/** The place after a task, or the end of the workflow. */
export function placeAfter(definition: JsonObject, path: Path | undefined): Path {
  if (!path) return ["tasks", listIn(definition.tasks).length];
  const { at, tasks } = unitAt(definition, path);
  return beside(at, tasks.length);
}

export function duplicate(definition: JsonObject, path: Path): Edited {
  return insert(definition, placeAfter(definition, path), unitAt(definition, path).tasks);
}

export function remove(definition: JsonObject, path: Path): Edited {
  const { at, tasks } = unitAt(definition, path);
  return { value: withJoinsKept(definition, spliced(definition, at, tasks.length)), selected: undefined };
}

/** Not to where it is, and not into itself. A DAG's nodes have no places. */
export function canMove(definition: JsonObject, path: Path, to: Path): boolean {
  if (isNode(definition, path) || isNode(definition, to)) return false;
  return !startsWith(to, unitAt(definition, path).at) && idOf(to) !== idOf(placeAfter(definition, path));
}

export function move(definition: JsonObject, path: Path, to: Path): Edited {
  const { at, tasks } = unitAt(definition, path);
  const depth = at.length - 1;
  const isLater = startsWith(to, at.slice(0, -1)) && Number(to[depth]) > indexOf(at);
  const place = isLater ? to.with(depth, Number(to[depth]) - tasks.length) : to;
  const moved = spliced(spliced(definition, at, tasks.length), place, 0, tasks);
  return { value: withJoinsKept(definition, moved), selected: place };
}

/** Every place for a task, in the order of the definition. */
export function placesIn(definition: JsonObject, { path, steps }: Branch = outline(definition.tasks)): Path[] {
  const inside = steps.flatMap((step) => [
    ...(isPair(definition, beside(step.path, -1)) ? [] : [step.path]),
    ...step.branches.flatMap((branch) => placesIn(definition, branch)),
  ]);
  return [...inside, [...path, steps.length]];
}

/** The place before or after a task's own, which may be inside a neighbour: so steps lead to every place. */
export function nextPlace(definition: JsonObject, path: Path, direction: -1 | 1): Path | undefined {
  if (isNode(definition, path)) return undefined;
  const places = placesIn(definition).filter((place) => !isNode(definition, place));
  const own = idOf(direction < 0 ? unitAt(definition, path).at : placeAfter(definition, path));
  return places[places.findIndex((place) => idOf(place) === own) + direction];
}
