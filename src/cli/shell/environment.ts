/** The variables through which a command learns of its task. */
import { toText } from "../../model/json.ts";
import type { TaskContext } from "../../sdk/index.ts";

/** The worker's token and, in a server's process, its key, database and secrets. */
const OWN = /^(DOWNBEAT_|CONDUCTOR_(SECRET|ENV)_)/;
/** Linux refuses a variable of 128 KB, and macOS more than 256 KB in all. */
const INPUT_BYTES = 120 * 1024;

export function inheritedVariables(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !OWN.test(name)));
}

/** `orderId` and `order-id` are both `DOWNBEAT_INPUT_ORDER_ID`. */
function variableOf(field: string): string {
  return `DOWNBEAT_INPUT_${field.replaceAll(/(?<=[a-z\d])(?=[A-Z])|[-. ]/g, "_").toUpperCase()}`;
}

/** A field that cannot be a variable is left out, and the log says why. */
export function taskVariables({ input, shard, log, ...task }: TaskContext): Record<string, string> {
  const fields = Object.entries(input).map(
    ([field, value]) => [variableOf(field), toText(value ?? ""), field] as const,
  );
  const uses = new Map<string, number>();
  for (const [name] of fields) uses.set(name, (uses.get(name) ?? 0) + 1);

  const variables: Record<string, string> = {
    DOWNBEAT_RUN_ID: task.workflowId,
    DOWNBEAT_TASK_ID: task.taskId,
    DOWNBEAT_ATTEMPT: String(task.attempt),
    ...(task.trace && { TRACEPARENT: task.trace.traceparent, TRACESTATE: task.trace.tracestate ?? "" }),
    DOWNBEAT_FENCE: String(task.fence),
    DOWNBEAT_SHARD_INDEX: String(shard.index),
    DOWNBEAT_SHARD_TOTAL: String(shard.total),
  };
  let room = INPUT_BYTES;
  const set = (name: string, text: string, field: string): void => {
    const bytes = Buffer.byteLength(name + text);
    const problem =
      (!/^\w+$/.test(name) && "a shell cannot use that name") ||
      ((uses.get(name) ?? 0) > 1 && "another field has the same variable") ||
      (text.includes("\0") && "it holds a NUL character") ||
      (bytes > room && "it is too large");
    if (problem) return log(`${name} is not set for '${field}', as ${problem}`);
    variables[name] = text;
    room -= bytes;
  };
  set("DOWNBEAT_SHARD_PARAMETER", toText(shard.parameter ?? ""), "the shard's parameter");
  // Small fields first, so that a large one never crowds them out.
  for (const field of fields.sort(([, a], [, b]) => a.length - b.length)) set(...field);
  return variables;
}
