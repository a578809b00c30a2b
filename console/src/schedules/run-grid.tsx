import { useQueries, useQuery } from "@tanstack/react-query";
import { Grid3x3 } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { api } from "../api.ts";
import { followArrowKey } from "../graph/arrow-keys.ts";
import { paths } from "../paths.ts";
import { isLive } from "../run/status.ts";
import type { RunOutline, RunStatus, ScheduleView, SlotRecord, TaskOutline, TaskStatus } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { STATUS_LOOKS } from "../ui/badge.tsx";
import { Card } from "../ui/page.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";
import { formatDuration, formatTime } from "../ui/time.tsx";
import { scheduleWords } from "../words/schedules.ts";
import { uiWords } from "../words/ui.ts";
import { REFRESH_MS } from "./global-pause.tsx";

const RUNS = 24;
/** Every so many columns show their time. */
const LABEL_EVERY = 4;
const TASKS_SHOWN = 200;

type StartedSlot = SlotRecord & { workflowId: string; workflowStatus: RunStatus };

/** Every reference of these runs once, each after the one that it followed in the first run that has it. */
function refsInOrder(outlines: (RunOutline | undefined)[]): string[] {
  const refs: string[] = [];
  for (const outline of outlines) {
    let place = 0;
    for (const { ref } of outline?.tasks.slice(0, TASKS_SHOWN) ?? []) {
      if (!refs.includes(ref)) refs.splice(place, 0, ref);
      place = refs.indexOf(ref) + 1;
    }
  }
  return refs;
}

function lengthOf(tasks: readonly TaskOutline[]): number {
  return (
    tasks.length &&
    Math.max(...tasks.map(({ endTime }) => endTime || Date.now())) -
      Math.min(...tasks.map(({ scheduledTime }) => scheduledTime))
  );
}

function Grid({ slots, zone }: { slots: StartedSlot[]; zone: string }): ReactNode {
  const t = useWords(scheduleWords);
  const { statuses, units, refreshFailed } = useWords(uiWords);
  const queries = useQueries({
    queries: slots.map(({ workflowId, workflowStatus }) => ({
      queryKey: ["latest-tasks", workflowId, workflowStatus],
      queryFn: () => api().runs.outline(workflowId, { latest: true }),
      refetchInterval: isLive(workflowStatus) && REFRESH_MS,
    })),
  });
  const error = queries.find((query) => query.error)?.error;
  const runs = slots.map((slot, index) => {
    const tasks = queries[index]?.data?.tasks ?? [];
    return {
      ...slot,
      time: formatTime(slot.scheduledTime, zone),
      ms: lengthOf(tasks),
      tasks: new Map(tasks.map((task) => [task.ref, task])),
    };
  });
  // A run that is stuck would flatten the bars of all the others.
  const ended = runs.filter(({ workflowStatus }) => !isLive(workflowStatus));
  const longest = Math.max(1, ...(ended.length > 0 ? ended : runs).map(({ ms }) => ms));
  const about = (what: string, status: RunStatus | TaskStatus, ms: number): object => {
    const label = `${what} · ${statuses[status]} · ${formatDuration(ms, units)}`;
    return {
      title: label,
      "aria-label": label,
      "data-tone": STATUS_LOOKS[status].tone,
      "data-stop": true,
      tabIndex: -1,
    };
  };

  function cell({ workflowId, time, tasks }: (typeof runs)[number], ref: string): ReactNode {
    const task = tasks.get(ref);
    if (!task) return <span className="grid-cell" />;
    const { icon: Icon } = STATUS_LOOKS[task.status];
    return (
      <Link
        className="grid-cell"
        to={paths.task(workflowId, ref)}
        {...about(`${time} · ${ref}`, task.status, lengthOf([task]))}
      >
        <Icon />
      </Link>
    );
  }

  return (
    <div className="run-grid" role="group" aria-label={t.grid} tabIndex={0} onKeyDown={followArrowKey}>
      {error && <Notice tone="amber">{refreshFailed(error.message)}</Notice>}
      <table>
        <thead>
          <tr>
            <th className="muted small">{t.longest(formatDuration(longest, units))}</th>
            {runs.map(({ workflowId, workflowStatus, time, ms }, index) => (
              <th key={workflowId}>
                <span className="grid-time muted number" aria-hidden>
                  {index % LABEL_EVERY === 0 && time.slice(5, 16)}
                </span>
                <Link className="grid-bar" to={paths.run(workflowId)} {...about(time, workflowStatus, ms)}>
                  <i style={{ height: `${100 * Math.min(1, ms / longest)}%` }} />
                </Link>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {refsInOrder(queries.map(({ data }) => data).toReversed()).map((ref) => (
            <tr key={ref}>
              <th scope="row" className="clip" title={ref}>
                {ref}
              </th>
              {runs.map((run) => (
                <td key={run.workflowId}>{cell(run, ref)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A schedule's last runs from left to right, with a row for each task. */
export function RunGrid({ schedule: { name, zoneId } }: { schedule: ScheduleView }): ReactNode {
  const t = useWords(scheduleWords);
  const query = useQuery({
    queryKey: ["started-slots", name],
    queryFn: () => api().schedules.history({ scheduleName: name, query: "state=EXECUTED", size: RUNS }),
    // A run that has been deleted has no status.
    select: ({ results }) => results.filter((slot): slot is StartedSlot => Boolean(slot.workflowStatus)).toReversed(),
    refetchInterval: REFRESH_MS,
  });
  return (
    <Card flush>
      <Loaded query={query}>
        {(slots) =>
          slots.length === 0 ? (
            <Empty icon={Grid3x3} title={t.noRuns} hint={t.noRunsHint} />
          ) : (
            <Grid slots={slots} zone={zoneId} />
          )
        }
      </Loaded>
    </Card>
  );
}
