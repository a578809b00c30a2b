import "./calendars.css";

import { useQuery } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight, Pencil, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useNavigate, useParams } from "react-router";
import { api } from "../api.ts";
import type { Calendar } from "../sdk.ts";
import { GroupBadge } from "../session/groups.tsx";
import { Allowed } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { useAction } from "../ui/action.ts";
import { Badge } from "../ui/badge.tsx";
import { IconButton } from "../ui/button.tsx";
import { DialogButton } from "../ui/dialog-button.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { useParam } from "../ui/url-state.ts";
import { calendarWords } from "../words/calendars.ts";
import { shellWords } from "../words/shell.ts";
import { uiWords } from "../words/ui.ts";
import { CalendarDialog } from "./calendar-dialog.tsx";
import { DAY_TONES, Year } from "./year.tsx";

/** This year, or else the nearest in which the calendar lists a day. */
function yearToShow({ daysOff, workingDays }: Calendar): number {
  const now = new Date().getFullYear();
  const years = [...new Set([...daysOff, ...workingDays].map((date) => Number.parseInt(date)))].sort((a, b) => a - b);
  return years.find((year) => year >= now) ?? years.at(-1) ?? now;
}

function Days({ calendar }: { calendar: Calendar }): ReactNode {
  const t = useWords(calendarWords);
  const [wanted, setYear] = useParam("year");
  const year = /^[12]\d{3}$/.test(wanted) ? Number(wanted) : yearToShow(calendar);
  const countIn = (dates: string[]): number => dates.filter((date) => date.startsWith(`${year}-`)).length;
  const actions = (
    <>
      <Badge tone={DAY_TONES.daysOff}>{`${t.daysOff} ${countIn(calendar.daysOff)}`}</Badge>
      <Badge tone={DAY_TONES.workingDays}>{`${t.workingDays} ${countIn(calendar.workingDays)}`}</Badge>
      {calendar.weekend.length > 0 && <Badge tone={DAY_TONES.weekend}>{t.weekend}</Badge>}
      <IconButton icon={ChevronLeft} label={t.previousYear} onClick={() => setYear(String(year - 1))} />
      <IconButton icon={ChevronRight} label={t.nextYear} onClick={() => setYear(String(year + 1))} />
    </>
  );
  return (
    <Card title={String(year)} actions={actions}>
      <Year {...{ calendar, year }} />
    </Card>
  );
}

export function Component(): ReactNode {
  const t = useWords(calendarWords);
  const ui = useWords(uiWords);
  const { calendars } = useWords(shellWords);
  const { name = "" } = useParams();
  const navigate = useNavigate();
  const query = useQuery({ queryKey: ["calendar", name], queryFn: () => api().calendars.get(name) });
  const remove = useAction({
    call: () => api().calendars.delete(name),
    confirm: () => ({ title: t.deleteTitle(name), body: t.deleteBody, verb: ui.delete }),
    done: t.deleted(name),
    onDone: () => navigate("/calendars"),
    leaves: true,
  });

  const actions = query.data && (
    <Allowed to="define" group={query.data.group}>
      <IconButton icon={Trash2} label={ui.delete} busy={remove.busy} onClick={() => remove.run()} />
      <DialogButton icon={Pencil} dialog={(close) => <CalendarDialog editing={query.data} onClose={close} />}>
        {ui.edit}
      </DialogButton>
    </Allowed>
  );
  return (
    <Page
      title={name}
      parent={{ to: "/calendars", label: calendars }}
      badge={<GroupBadge of={query.data} />}
      subtitle={query.data?.description}
      actions={actions}
    >
      <Loaded query={query}>{(calendar) => <Days calendar={calendar} />}</Loaded>
    </Page>
  );
}
