/** Workflows in which any operator may stand inside any other. */
import { branch, child, fork, inline, join, limited, loop, noop, task, wait } from "../support/tasks.ts";

export class Dice {
  #state: number;

  constructor(seed: number) {
    this.#state = seed;
  }

  /** From 0 up to, but not, `sides`. */
  roll(sides: number): number {
    this.#state = (Math.imul(this.#state, 1_664_525) + 1_013_904_223) >>> 0;
    const mixed = Math.imul(this.#state ^ (this.#state >>> 15), 0x2c1b3c6d) >>> 0;
    return Math.floor((mixed / 2 ** 32) * sides);
  }

  oneIn(sides: number): boolean {
    return this.roll(sides) === 0;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.roll(items.length)]!;
  }
}

export const LIMITED_TYPE = "oneAtATime";

export function randomWorkflow(dice: Dice): object {
  let count = 0;
  const ref = (): string => `t${++count}`;
  const times = <T>(most: number, make: () => T): T[] => Array.from({ length: 1 + dice.roll(most) }, make);
  const leniency = () => dice.pick([{}, {}, {}, { optional: true }, { permissive: true }]);

  const work = () => {
    const limits = { retryCount: dice.roll(2), retryDelaySeconds: dice.roll(3), responseTimeoutSeconds: 30 };
    const timeouts = dice.oneIn(4) && {
      timeoutSeconds: 40,
      pollTimeoutSeconds: 500,
      timeoutPolicy: dice.pick(["RETRY", "TIME_OUT_WF"]),
    };
    const isLimited = dice.oneIn(4);
    const more = { ...leniency(), startDelay: dice.oneIn(5) ? 2 : 0, ...(isLimited && { name: LIMITED_TYPE }) };
    return [limited(ref(), { ...limits, ...timeouts, concurrentExecLimit: isLimited ? 1 : 0 }, more)];
  };
  const leaves = [
    ...Array.from({ length: 8 }, () => work),
    () => [noop(ref())],
    () => [wait(ref(), "5s")],
    () => [wait(ref())],
    () => [inline(ref(), dice.oneIn(6) ? "null.x" : "1", {}, leniency())],
    () => [
      task("FORK_JOIN_DYNAMIC", ref(), { forkTaskName: ref(), forkTaskInputs: [1, 2].slice(dice.roll(3)) }),
      join(ref()),
    ],
    () =>
      dice.oneIn(3) ? [task("TERMINATE", ref(), { terminationStatus: dice.pick(["COMPLETED", "FAILED"]) })] : work(),
  ];

  function tasks(depth: number): any[] {
    const inner = () => tasks(depth - 1);
    const holders = [
      () => [branch(ref(), dice.pick(["x", "y"]), { x: inner() }, dice.oneIn(2) ? inner() : [])],
      () => [loop(ref(), 1 + dice.roll(3), inner(), dice.oneIn(5) ? { keepLastN: 1 } : {})],
      () => [child(ref(), inner(), {}, { ...leniency(), retryCount: dice.roll(2) })],
      () => {
        const branches = times(3, inner);
        const joinOn = branches.filter(() => !dice.oneIn(3)).map((one) => dice.pick(one).taskReferenceName);
        return [fork(ref(), ...branches), join(ref(), ...joinOn)];
      },
    ];
    return times(2, () => dice.pick(depth > 0 && !dice.oneIn(3) ? holders : leaves)()).flat();
  }
  return { tasks: tasks(3), ...(dice.oneIn(8) && { timeoutSeconds: 200, timeoutPolicy: "TIME_OUT_WF" }) };
}
