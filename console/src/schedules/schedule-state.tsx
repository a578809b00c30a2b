import { CircleAlert, Clock, Flag, Pause, Play, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api.ts";
import type { ScheduleView } from "../sdk.ts";
import { useDisabledBadge } from "../session/groups.tsx";
import { useMay } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { useAction } from "../ui/action.ts";
import { Badge } from "../ui/badge.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { runWords } from "../words/run.ts";
import { scheduleWords } from "../words/schedules.ts";
import { useIsHeld } from "./global-pause.tsx";

const LOOKS = {
  broken: { tone: "red", icon: CircleAlert },
  paused: { tone: "amber", icon: Pause },
  overdue: { tone: "amber", icon: TriangleAlert },
  active: { tone: "green", icon: Clock },
  finished: { tone: "grey", icon: Flag },
} as const;

export function StateBadge({
  schedule: { problem, paused, overdue, nextRunTime, group },
}: {
  schedule: Partial<Pick<ScheduleView, "problem" | "paused" | "overdue" | "nextRunTime" | "group">>;
}): ReactNode {
  const { states } = useWords(scheduleWords);
  const isHeld = useIsHeld();
  const disabledBadge = useDisabledBadge();
  const state = problem
    ? "broken"
    : paused || isHeld
      ? "paused"
      : overdue
        ? "overdue"
        : nextRunTime
          ? "active"
          : "finished";
  return (state === "active" && disabledBadge({ group })) || <Badge {...LOOKS[state]}>{states[state]}</Badge>;
}

export function PauseButton({
  schedule: { name, paused, group },
  small,
}: {
  schedule: ScheduleView;
  small?: boolean;
}): ReactNode {
  const t = useWords(scheduleWords);
  const { pause, resume } = useWords(runWords);
  const { run, busy } = useAction({
    call: (resumes: boolean) => (resumes ? api().schedules.resume(name) : api().schedules.pause(name)),
    done: (_, resumes) => (resumes ? t.resumed(name) : t.paused(name)),
  });
  if (!useMay()("operate", group)) return null;
  const [label, icon] = paused ? [resume, Play] : [pause, Pause];
  const props = { icon, busy, onClick: () => run(paused) };
  return small ? <IconButton small label={`${label} ${name}`} {...props} /> : <Button {...props}>{label}</Button>;
}
