import { Activity, CalendarClock, CircleCheck, CircleX, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { paths } from "../paths.ts";
import { FAILURES, RANGES } from "../runs/filters.ts";
import type { Overview } from "../sdk.ts";
import { useLocale, useWords } from "../shell/preferences.ts";
import type { Tone } from "../ui/badge.tsx";
import { Time } from "../ui/time.tsx";
import { homeWords } from "../words/home.ts";
import { localTime, successRate, tally } from "./outcomes.ts";

interface TileProps {
  to: string;
  icon: LucideIcon;
  tone: Tone;
  label: string;
  note: string;
  children: ReactNode;
}

function Tile({ to, icon: Icon, tone, label, note, children }: TileProps): ReactNode {
  return (
    <Link className="card tile" to={to} data-tone={tone}>
      <span className="row muted">
        <span className="grow clip">{label}</span>
        <span className="type-icon">
          <Icon />
        </span>
      </span>
      <strong className="clip number">{children}</strong>
      <span className="muted small clip">{note}</span>
    </Link>
  );
}

export function Glance({
  running,
  runningCapped,
  outcomes,
  nextDue: [next],
  isHeld,
}: Overview & { isHeld: boolean }): ReactNode {
  const t = useWords(homeWords);
  const locale = useLocale();
  const day = tally(outcomes, Date.now() - RANGES["24h"]);
  const week = tally(outcomes, localTime(6));
  return (
    <div className="columns">
      <Tile to="/runs?status=RUNNING" icon={Activity} tone="blue" label={t.running} note={t.rightNow}>
        {running.toLocaleString(locale) + (runningCapped ? "+" : "")}
      </Tile>
      <Tile
        to={`/runs?status=${FAILURES}&range=24h`}
        icon={CircleX}
        tone={day.failed > 0 ? "red" : "grey"}
        label={t.failures}
        note={t.inLastDay}
      >
        {day.failed.toLocaleString(locale)}
      </Tile>
      <Tile
        to="/runs?range=7d"
        icon={CircleCheck}
        tone="green"
        label={t.successRate}
        note={t.ofRunsThisWeek(week.completed + week.failed)}
      >
        {successRate(week)}
      </Tile>
      <Tile
        to={next && !isHeld ? paths.schedule(next.name) : "/schedules"}
        icon={CalendarClock}
        tone={isHeld ? "amber" : "accent"}
        label={t.nextDue}
        note={isHeld ? t.allPaused : (next?.name ?? t.nothingDue)}
      >
        <Time relative at={isHeld ? undefined : next?.nextRunTime} />
      </Tile>
    </div>
  );
}
