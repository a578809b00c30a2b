/** A job's run by machine: what each worker did, above the log of them all. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../api.ts";
import { objectIn, textIn } from "../graph/outline.ts";
import { type TaskStatus, type TaskView, stringifyJson, toText } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { StatusBadge } from "../ui/badge.tsx";
import { Segmented } from "../ui/segmented.tsx";
import { Loaded, NoMatches } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Duration, Elapsed } from "../ui/time.tsx";
import { useFilter, usePaging } from "../ui/url-state.ts";
import { machineWords } from "../words/machines.ts";
import { runWords } from "../words/run.ts";
import { runsWords } from "../words/runs.ts";
import { RunLogs } from "./run-logs.tsx";
import type { ShownRun } from "./shown-run.ts";
import { hasFailed, isLive, isOpen, steers } from "./status.ts";

const PAGE_SIZE = 50;
const RESULT_CHARACTERS = 300;
const FILTERS = new Map<string, TaskStatus[]>([
  ["failed", ["FAILED", "FAILED_WITH_TERMINAL_ERROR", "TIMED_OUT"]],
  ["open", ["SCHEDULED", "IN_PROGRESS"]],
]);

/** Which part of the work a task has. */
function partOf({ inputData, referenceTaskName }: TaskView, t: typeof machineWords.en): string {
  const { index, total, parameter } = objectIn(inputData._shard);
  const { stage, name } = objectIn(inputData._map);
  const stageName = Object.entries(t.stages).find(([key]) => key === stage)?.[1];
  const parts = stageName
    ? [referenceTaskName === textIn(stage).toLowerCase() ? "" : referenceTaskName, textIn(name) || stageName]
    : [index === undefined ? referenceTaskName : t.shard(Number(index), Number(total)), toText(parameter ?? "")];
  return parts.filter(Boolean).join(" · ");
}

function Outcome({ task: { status, progress, reasonForIncompletion, outputData } }: { task: TaskView }): ReactNode {
  const t = useWords(machineWords);
  if (!isOpen(status)) {
    const output = Object.keys(outputData).length > 0 ? stringifyJson(outputData) : "";
    const text = (reasonForIncompletion ?? output).slice(0, RESULT_CHARACTERS);
    return reasonForIncompletion ? <span title={text}>{text}</span> : <code title={text}>{text}</code>;
  }
  const { percent, message } = progress ?? {};
  const done = Number(percent);
  return (
    <span className="row">
      {percent !== undefined && (
        <>
          <span className="meter" role="progressbar" aria-label={t.progress} aria-valuenow={done}>
            <i data-tone="blue" style={{ width: `${done}%` }} />
          </span>
          <span className="number">{Math.round(done)}%</span>
        </>
      )}
      <span className="clip muted" title={message}>
        {message}
      </span>
    </span>
  );
}

/** Tasks that no worker has yet come last. */
function byMachine(tasks: TaskView[]): TaskView[] {
  return tasks
    .filter(({ taskType }) => !steers(taskType))
    .sort(
      ({ workerId: a = "" }, { workerId: b = "" }) =>
        Number(!a) - Number(!b) || a.localeCompare(b, "en", { numeric: true }),
    );
}

export function Machines(shown: ShownRun): ReactNode {
  const t = useWords(machineWords);
  const r = useWords(runWords);
  const { status: statusWord, duration } = useWords(runsWords);
  const { id, outline, tree, selection } = shown;
  const [filter, setFilter] = useFilter("show");
  const paging = usePaging(PAGE_SIZE);
  const { start, size } = paging;
  const query = useQuery({
    queryKey: ["machines", id, outline.status, outline.reopenings, filter, start],
    queryFn: () => api().runs.tasks(id, { start, size, status: FILTERS.get(filter) }),
    refetchInterval: isLive(outline.status) && 1000,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const latest = [...new Map(tree.all.filter(({ type }) => !steers(type)).map((task) => [task.ref, task])).values()];
  const failed = latest.filter(({ status }) => hasFailed(status)).length;

  function taskButton(view: TaskView): ReactNode {
    const task = tree.get(Number.parseInt(view.taskId.slice(-6), 16));
    const attempts = task ? tree.attemptsLike(task) : [];
    const part = partOf(view, t);
    return (
      <button
        type="button"
        className="machine-task"
        title={part}
        aria-pressed={task !== undefined && task === selection.task}
        onClick={() => task && selection.selectTask(task)}
      >
        <span className="clip">{part}</span>
        {task && attempts.length > 1 && <small>{r.attemptNumber(attempts.indexOf(task) + 1)}</small>}
      </button>
    );
  }

  const columns: Column<TaskView>[] = [
    {
      header: t.machine,
      share: 18,
      cell: ({ workerId, taskType }) =>
        workerId ? (
          <span className="row-name" title={workerId}>
            {workerId}
          </span>
        ) : (
          <span className="muted">{taskType === "HTTP" ? t.server : "–"}</span>
        ),
    },
    { header: t.task, share: 28, cell: taskButton },
    { header: statusWord, cell: ({ status }) => <StatusBadge status={status} /> },
    { header: t.outcome, share: 32, cell: (task) => <Outcome task={task} /> },
    {
      header: duration,
      end: true,
      cell: ({ startTime, endTime }) =>
        startTime > 0 && (endTime ? <Duration ms={endTime - startTime} /> : <Elapsed since={startTime} />),
    },
  ];
  return (
    <div className="machines">
      <div className="machine-tools row">
        <span className="grow clip muted">
          {r.doneOf(latest.filter(({ status }) => status === "COMPLETED").length, latest.length)}
          {failed > 0 && ` · ${t.failed(failed)}`}
        </span>
        <Segmented
          label={r.show}
          value={filter}
          onChange={setFilter}
          options={[
            { value: "", label: r.filters.all },
            { value: "failed", label: r.filters.failed },
            { value: "open", label: r.filters.open },
          ]}
        />
      </div>
      <div className="machine-table scrolls">
        <Loaded query={query}>
          {({ results, totalHits }) => (
            <Table
              label={t.byMachine}
              columns={columns}
              rows={byMachine(results)}
              keyOf={({ taskId }) => taskId}
              pages={{ paging, totalHits }}
              empty={filter ? <NoMatches /> : <p className="card-body muted">{r.noTasks}</p>}
            />
          )}
        </Loaded>
      </div>
      <RunLogs {...shown} />
    </div>
  );
}
