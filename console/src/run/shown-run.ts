import { useSearchParams } from "react-router";
import type { RunOutline, RunView, TaskOutline } from "../sdk.ts";
import { useSetParams } from "../ui/url-state.ts";
import type { Pins, TaskTree } from "./task-tree.ts";

/** What every part of a run's page works from. */
export interface ShownRun {
  id: string;
  run: RunView;
  outline: RunOutline;
  tree: TaskTree;
  selection: Selection;
}

/** What the reader is looking at. It is kept in the address: `?task=ship&pass.parcels=3&attempt=1`. */
export interface Selection {
  ref?: string;
  pins: Pins;
  /** The attempt that is shown, if the task was reached. */
  task?: TaskOutline;
  /** Without a reference: the run itself. */
  selectRef: (ref?: string) => void;
  selectTask: (task: TaskOutline) => void;
  /** Without a pass: the latest, whichever that becomes. */
  pin: (loop: string, pass?: number) => void;
}

const PASS = "pass.";

/** Until the reader chooses something, `suggested` is shown. */
export function useSelection(tree: TaskTree, suggested: TaskOutline | undefined): Selection {
  const [params] = useSearchParams();
  const setParams = useSetParams();
  const pins = new Map(
    [...params]
      .filter(([key, value]) => key.startsWith(PASS) && /^[1-9]\d*$/.test(value))
      .map(([key, value]) => [key.slice(PASS.length), Number(value)]),
  );
  const ref = params.get("task") ?? (params.has("about") ? undefined : suggested?.ref);
  // A task that failed in an earlier pass, and so is not in the latest, is shown in its own.
  for (const [depth, loop] of tree.loopsAround(params.has("task") ? undefined : suggested).entries()) {
    if (!pins.has(loop.ref)) pins.set(loop.ref, suggested?.passes?.[depth] ?? 1);
  }
  const attempts = ref === undefined ? [] : tree.attempts(ref, pins);

  function selectTask(task: TaskOutline): void {
    const passes = tree.loopsAround(task).map((loop, depth) => {
      const pass = task.passes?.[depth];
      return [PASS + loop.ref, pass === loop.pass && loop.status !== "IN_PROGRESS" ? undefined : pass] as const;
    });
    const others = tree.attemptsLike(task);
    const attempt = others.at(-1) === task ? undefined : others.indexOf(task) + 1;
    setParams({ task: task.ref, attempt, about: undefined, ...Object.fromEntries(passes) });
  }

  return {
    ref,
    pins,
    task: attempts[Number(params.get("attempt")) - 1] ?? attempts.at(-1),
    selectRef: (task) => setParams({ task, attempt: undefined, about: !task && suggested ? "run" : undefined }),
    selectTask,
    pin: (loop, pass) => setParams({ [PASS + loop]: pass, attempt: undefined }),
  };
}
