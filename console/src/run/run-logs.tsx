/** The log of all a run's tasks, as it arrives. */
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { api } from "../api.ts";
import type { RunLog, RunLogLine } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { CopyButton } from "../ui/button.tsx";
import { Select } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { formatTime } from "../ui/time.tsx";
import { useParam } from "../ui/url-state.ts";
import { machineWords } from "../words/machines.ts";
import { runWords } from "../words/run.ts";
import type { ShownRun } from "./shown-run.ts";
import { isLive } from "./status.ts";

const LINES_AT_ONCE = 300;
/** A long log loses its start here. Each task's own tab still has all of its lines. */
const LINES_KEPT = 20_000;
const NEAR_END_PX = 24;

interface ReadLog extends RunLog {
  /** How many lines came before `lines`. */
  dropped: number;
  /** The last reading had lines, so more may be waiting. */
  isBehind: boolean;
}

async function readOn(id: string, known: ReadLog | undefined): Promise<ReadLog> {
  const news = await api().runs.logs(id, { after: known?.cursor, size: 1000 });
  if (known && news.lines.length === 0) return known.isBehind ? { ...known, isBehind: false } : known;
  const lines = [...(known?.lines ?? []), ...news.lines];
  const dropped = (known?.dropped ?? 0) + Math.max(0, lines.length - LINES_KEPT);
  return { lines: lines.slice(-LINES_KEPT), cursor: news.cursor, dropped, isBehind: news.lines.length > 0 };
}

const sourceOf = ({ workerId, referenceTaskName }: RunLogLine): string =>
  workerId ? `${workerId} · ${referenceTaskName}` : referenceTaskName;

function Lines({ lines, dropped }: Pick<ReadLog, "lines" | "dropped">): ReactNode {
  const t = useWords(machineWords);
  const r = useWords(runWords);
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const first = Math.max(0, lines.length - limit);
  const box = useRef<HTMLDivElement>(null);
  // New lines move the view only for a reader who is at the end.
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [lines]);

  return (
    <div
      ref={box}
      className="run-log scrolls"
      role="log"
      aria-live="off"
      aria-label={r.logs}
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
        (isAtEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX)
      }
    >
      {lines.length === 0 && <p className="muted">{t.noLogs}</p>}
      {first === 0 && dropped > 0 && <p className="muted">{t.dropped(dropped)}</p>}
      {first > 0 && (
        <button type="button" className="json-more" onClick={() => setLimit(limit * 5)}>
          {r.earlierLines(first)}
        </button>
      )}
      {lines.slice(first).map((line, index) => (
        <div key={dropped + first + index}>
          <time className="muted" title={formatTime(line.createdTime)}>
            {formatTime(line.createdTime).slice(-8)}
          </time>
          <span className="json-key clip" title={sourceOf(line)}>
            {sourceOf(line)}
          </span>
          <span>{line.log}</span>
        </div>
      ))}
    </div>
  );
}

export function RunLogs({ id, outline: { status, reopenings } }: ShownRun): ReactNode {
  const t = useWords(machineWords);
  const { logs } = useWords(runWords);
  const [machine, setMachine] = useParam("machine");
  const query = useQuery<ReadLog>({
    // A restart removes the lines so far.
    queryKey: ["run-log", id, reopenings],
    queryFn: ({ client, queryKey }) => readOn(id, client.getQueryData(queryKey)),
    // A worker may send its lines after its result.
    refetchInterval: ({ state }) => (state.data?.isBehind && !state.error ? 200 : isLive(status) ? 700 : 2000),
    structuralSharing: false,
    gcTime: 0,
  });
  const all = query.data?.lines ?? [];
  const lines = machine ? all.filter(({ workerId }) => workerId === machine) : all;
  const machines = [...new Set(all.flatMap(({ workerId }) => workerId ?? []))].sort();
  const text = (): string =>
    lines.map((line) => `${formatTime(line.createdTime)} ${sourceOf(line)} | ${line.log}`).join("\n");

  return (
    <>
      <div className="machine-tools log-tools row">
        <h2 className="grow">{logs}</h2>
        {(machines.length > 1 || machine) && (
          <Select
            aria-label={t.machine}
            options={[{ value: "", label: t.allMachines }, ...machines.map((value) => ({ value, label: value }))]}
            value={machine}
            onChange={setMachine}
          />
        )}
        <CopyButton text={text} />
      </div>
      <Loaded query={query}>{({ dropped }) => <Lines key={machine} {...{ lines, dropped }} />}</Loaded>
    </>
  );
}
