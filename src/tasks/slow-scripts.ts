import { SLOW_SCRIPTS } from "../engine/scripts.ts";
import type { Sandbox } from "../expressions/sandbox.ts";
import type { Effect } from "../runtime/effects.ts";

/** Gives a script that missed its short try the full time limit. */
export function slowScriptEffect(sandbox: Sandbox): Effect {
  return {
    queue: SLOW_SCRIPTS,
    async perform({ script, task }, signal) {
      if (!script) throw new Error(`Task ${task.taskId} came without its script`);
      return { script: await sandbox.run(script, signal) };
    },
  };
}
