import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { api } from "../api.ts";
import { paths } from "../paths.ts";
import { isLive } from "../run/status.ts";
import type { ScheduleView, SlotRecord } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { STATUS_LOOKS, type Tone } from "../ui/badge.tsx";
import { formatTime } from "../ui/time.tsx";
import { scheduleWords } from "../words/schedules.ts";
import { uiWords } from "../words/ui.ts";
import { REFRESH_MS } from "./global-pause.tsx";

const COUNT = 12;

export const OUTCOME_TONES: Record<SlotRecord["outcome"], Tone> = {
  STARTED: "green",
  QUEUED: "blue",
  SKIPPED: "grey",
  REPLACED: "grey",
  MISSED: "amber",
  FAILED: "red",
};

const mayChange = ({ outcome, workflowStatus }: SlotRecord): boolean =>
  outcome === "QUEUED" || Boolean(workflowStatus && isLive(workflowStatus));

/** How a schedule's last slots went, oldest first. It is read again when the schedule has fired, and while a run is live. */
export function RecentSlots({ schedule: { name, nextRunTime } }: { schedule: ScheduleView }): ReactNode {
  const t = useWords(scheduleWords);
  const ui = useWords(uiWords);
  const { data, error } = useQuery({
    queryKey: ["recent-slots", name, nextRunTime],
    queryFn: () => api().schedules.history({ scheduleName: name, size: COUNT }),
    refetchInterval: ({ state }) => (state.data?.results.some(mayChange) ? REFRESH_MS : false),
    placeholderData: (before) => before,
    gcTime: 0,
  });
  if (error)
    return (
      <span className="muted" title={error.message}>
        {ui.loadFailed}
      </span>
    );

  const slots = (data?.results ?? [])
    .toReversed()
    .map(({ executionId, scheduledTime, outcome, workflowStatus: status }) => ({
      key: executionId,
      time: formatTime(scheduledTime),
      tone: status ? STATUS_LOOKS[status].tone : OUTCOME_TONES[outcome],
      text: status ? ui.statuses[status] : t.outcomes[outcome],
    }));
  return (
    <Link
      className="recent-slots"
      to={`${paths.schedule(name)}?tab=history`}
      aria-label={[t.history, ...slots.map(({ text }) => text)].join(", ")}
    >
      {Array.from({ length: COUNT - slots.length }, (_, index) => (
        <i key={index} />
      ))}
      {slots.map(({ key, time, tone, text }) => (
        <i key={key} data-tone={tone} title={`${time} ${text}`} />
      ))}
    </Link>
  );
}
