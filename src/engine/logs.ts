import { LIMITS } from "../model/limits.ts";
import { cut } from "../model/payload.ts";
import type { Deciding } from "./needs.ts";
import type { Run } from "./run.ts";
import type { Task } from "./task.ts";
import { concealed } from "./vault.ts";

export interface LogLine {
  log: string;
  createdTime?: number;
}

/** The count is a part of its own, so that a line of log does not rewrite its task's payloads. */
export function* appendLogs(run: Run, task: Task, lines: readonly LogLine[]): Deciding {
  const { seq } = task;
  const key = `logs:${seq}`;
  let line = (yield* run.part<number>(key)) ?? 0;
  const kept = yield* concealed(run, task, lines.slice(0, LIMITS.logLinesPerTask - line));
  if (kept.length === 0) return;
  for (const { log, createdTime } of kept) {
    const isLast = ++line === LIMITS.logLinesPerTask;
    const text = isLast ? `The log has reached its limit of ${line} lines` : cut(log, LIMITS.logLineCharacters);
    run.step.changes.logs.push({ runId: run.id, seq, line, time: createdTime || run.now, text });
  }
  run.setPart(key, line);
}
