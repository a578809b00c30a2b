import type { ReactNode } from "react";
import { useWords } from "../shell/preferences.ts";
import { Notice } from "../ui/states.tsx";
import { workerWords } from "../words/workers.ts";
import { COMMAND_HANDLER, useWorkersOf } from "./queries.ts";

interface Props {
  handler: string | undefined;
  group: string | undefined;
  labels?: Record<string, unknown>;
  /** Also names the workers when there are some. */
  namesWorkers?: boolean;
}

const NAMED = 5;

/** Warns if no online worker would take a task of this handler. */
export function Coverage({ handler, group, labels = {}, namesWorkers }: Props): ReactNode {
  const t = useWords(workerWords);
  const workers = useWorkersOf(group);
  if (!workers || !handler) return null;
  const serving = workers.filter(({ queues }) => queues.includes(handler));
  const fitting = serving.filter((worker) =>
    Object.entries(labels).every(([name, value]) => worker.labels?.[name] === value),
  );
  const taking = fitting.filter(({ status }) => status !== "DRAINING").map(({ workerId }) => workerId);
  if (taking.length > 0) {
    const names = taking.slice(0, NAMED).join(", ") + (taking.length > NAMED ? ", …" : "");
    return namesWorkers && <p className="muted small">{t.servedBy(taking.length, names)}</p>;
  }
  const unknown = handler === COMMAND_HANDLER ? t.noCommands : t.unknownHandler(handler);
  return (
    <Notice tone="amber">{fitting.length > 0 ? t.allDraining : serving.length > 0 ? t.noneLabelled : unknown}</Notice>
  );
}
