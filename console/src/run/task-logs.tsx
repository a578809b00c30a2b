import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "../api.ts";
import type { TaskLog, TaskStatus } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { CopyButton } from "../ui/button.tsx";
import { Loaded } from "../ui/states.tsx";
import { formatTime } from "../ui/time.tsx";
import { runWords } from "../words/run.ts";
import { FOLLOWS_OUTLINE } from "./queries.ts";
import { isOpen } from "./status.ts";

const LINES_AT_ONCE = 200;

/** The last lines, which are the ones that say how it ended. */
function Lines({ logs }: { logs: TaskLog[] }): ReactNode {
  const t = useWords(runWords);
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const first = Math.max(0, logs.length - limit);
  if (logs.length === 0) return <p className="muted">{t.noLogs}</p>;
  return (
    <div className="json-view task-logs" role="group" aria-label={t.logs}>
      <CopyButton text={() => logs.map(({ createdTime, log }) => `${formatTime(createdTime)} ${log}`).join("\n")} />
      {first > 0 && (
        <button type="button" className="json-more" onClick={() => setLimit(limit * 5)}>
          {t.earlierLines(first)}
        </button>
      )}
      {logs.slice(first).map(({ createdTime, log }, index) => (
        <div key={first + index}>
          <time className="muted" title={formatTime(createdTime)}>
            {formatTime(createdTime).slice(-8)}
          </time>
          <span>{log}</span>
        </div>
      ))}
    </div>
  );
}

export function TaskLogs({ taskId, status }: { taskId: string; status: TaskStatus }): ReactNode {
  const query = useQuery({
    queryKey: ["logs", taskId, isOpen(status)],
    queryFn: () => api().tasks.logs(taskId),
    ...FOLLOWS_OUTLINE,
    // A worker may send its lines after its result.
    refetchInterval: isOpen(status) ? 1000 : 10_000,
  });
  return <Loaded query={query}>{(logs) => <Lines key={taskId} logs={logs} />}</Loaded>;
}
