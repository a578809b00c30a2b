import type { TaskOutline } from "../sdk.ts";
import { hasFailed, isOpen, steers } from "./status.ts";

/** The pass to show of each loop, by the loop's reference. Of a loop that is not listed, the latest is shown. */
export type Pins = ReadonlyMap<string, number>;

export interface ShownPass {
  loop: TaskOutline;
  pass: number;
}

const placeOf = (ref: string, passes: readonly number[] = []): string => `${passes.join()} ${ref}`;

/** A run's tasks by what they are in, and by reference and pass. */
export class TaskTree {
  readonly all: readonly TaskOutline[];
  readonly #byNumber: Map<number, TaskOutline>;
  readonly #latest: Map<string, TaskOutline>;
  readonly #byPlace: Map<string, TaskOutline[]>;
  readonly #byParent: Map<number, TaskOutline[]>;

  constructor(tasks: readonly TaskOutline[]) {
    this.all = tasks;
    this.#byNumber = new Map(tasks.map((task) => [task.number, task]));
    this.#latest = new Map(tasks.map((task) => [task.ref, task]));
    this.#byPlace = Map.groupBy(tasks, ({ ref, passes }) => placeOf(ref, passes));
    this.#byParent = Map.groupBy(tasks, ({ parent = 0 }) => (this.#byNumber.has(parent) ? parent : 0));
  }

  get(number: number): TaskOutline | undefined {
    return this.#byNumber.get(number);
  }

  /** Whether the run has a task with this reference, in any pass. */
  has(ref: string): boolean {
    return this.#latest.has(ref);
  }

  /** Without a task: those at the top of the workflow. */
  inside(task?: TaskOutline): readonly TaskOutline[] {
    return this.#byParent.get(task?.number ?? 0) ?? [];
  }

  /** Outermost first. */
  loopsAround(task: TaskOutline | undefined): TaskOutline[] {
    const parent = this.get(task?.parent ?? 0);
    if (!parent) return [];
    return parent.type === "DO_WHILE" ? [...this.loopsAround(parent), parent] : this.loopsAround(parent);
  }

  /** The pass that is shown of each loop around a reference, and of the reference itself if it is a loop. */
  shownPasses(ref: string, pins: Pins, withOwn = false): ShownPass[] {
    const latest = this.#latest.get(ref);
    const loops = [...this.loopsAround(latest), ...(withOwn && latest?.type === "DO_WHILE" ? [latest] : [])];
    const shown: ShownPass[] = [];
    for (const { ref: loopRef } of loops) {
      const loop = this.#byPlace
        .get(
          placeOf(
            loopRef,
            shown.map(({ pass }) => pass),
          ),
        )
        ?.at(-1);
      if (!loop?.pass) break;
      shown.push({ loop, pass: Math.min(pins.get(loopRef) ?? Infinity, loop.pass) });
    }
    return shown;
  }

  /** Oldest first. */
  attempts(ref: string, pins: Pins): readonly TaskOutline[] {
    const passes = this.shownPasses(ref, pins).map(({ pass }) => pass);
    return this.#byPlace.get(placeOf(ref, passes)) ?? [];
  }

  attemptsLike({ ref, passes }: TaskOutline): readonly TaskOutline[] {
    return this.#byPlace.get(placeOf(ref, passes)) ?? [];
  }

  /** The tasks whose last attempt failed or was cut off, the likeliest cause of the run's end first. */
  unfinished(): TaskOutline[] {
    const rank = ({ type, status }: TaskOutline): number => Number(steers(type)) + (hasFailed(status) ? 0 : 2);
    return this.all
      .filter(({ status }) => hasFailed(status) || isOpen(status) || status === "CANCELED")
      .filter((task) => this.attemptsLike(task).at(-1) === task)
      .sort((a, b) => rank(a) - rank(b) || b.endTime - a.endTime);
  }
}

/** The name by which the API knows a task inside loops. */
export const nameOf = ({ ref, passes = [] }: TaskOutline): string => [ref, ...passes].join("__");
