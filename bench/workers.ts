import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import type { Caller } from "./stage.ts";

const STALL_MS = 60_000;

/** Runs a worker process for as long as `use` takes. `reached` waits until it has finished that many tasks in all, and gives their number. */
export async function withWorker<T>(
  node: Caller,
  type: string,
  use: (reached: (tasks: number) => Promise<number>) => Promise<T>,
): Promise<T> {
  const worker: ChildProcess = fork(new URL("worker.js", import.meta.url), [node.url, type, node.token ?? ""]);
  const died = new AbortController();
  worker.once("exit", () => died.abort());
  async function reached(tasks: number): Promise<number> {
    let done = -1;
    let movedAt = performance.now();
    while (done < tasks) {
      const [count] = (await once(worker, "message", { signal: died.signal })) as [number];
      if (count > done) [done, movedAt] = [count, performance.now()];
      else if (performance.now() - movedAt > STALL_MS) throw new Error(`The worker got only ${done} of ${tasks} tasks`);
    }
    return done;
  }
  try {
    await reached(0);
    return await use(reached);
  } finally {
    // Until it is gone, its last poll could still take a task of the next measure.
    if (worker.kill()) await once(worker, "exit");
  }
}
