import type { Position, Task } from "./task.ts";

/**
 * The tasks that came about because the flow went through `origin`: its later attempts, the tasks inside it, those
 * after it in its branch and in every branch around it, and later passes. Other branches of a fork are not among them.
 */
export function downstreamOf(origin: Task, tasks: readonly Task[]): Task[] {
  const bySeq = new Map(tasks.map((task) => [task.seq, task]));
  const wayDown = new Map<number, Position>();
  for (let at = origin.at; at; at = bySeq.get(at.parent)?.at) wayDown.set(at.parent, at);

  function isDownstream(task: Task | undefined): boolean {
    if (!task?.at) return false;
    const { parent, branch, index } = task.at;
    const way = wayDown.get(parent);
    if (!way) return parent === origin.seq || isDownstream(bySeq.get(parent));
    if (branch !== way.branch) return bySeq.get(parent)?.iteration !== undefined && Number(branch) > Number(way.branch);
    return index > way.index || (way === origin.at && index === way.index && task.seq > origin.seq);
  }
  return tasks.filter((task) => isDownstream(task));
}
