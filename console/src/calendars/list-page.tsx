import "./calendars.css";

import { CalendarDays, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { paths } from "../paths.ts";
import type { Calendar } from "../sdk.ts";
import { useGroupColumn } from "../session/groups.tsx";
import { useMay } from "../session/session.ts";
import { useLocale, useWords } from "../shell/preferences.ts";
import { DialogButton } from "../ui/dialog-button.tsx";
import { NamedList } from "../ui/named-list.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import type { Column } from "../ui/table.tsx";
import { calendarWords } from "../words/calendars.ts";
import { shellWords } from "../words/shell.ts";
import { uiWords } from "../words/ui.ts";
import { CalendarDialog } from "./calendar-dialog.tsx";
import { useCalendars, weekendInWords } from "./days.ts";

export function Component(): ReactNode {
  const t = useWords(calendarWords);
  const ui = useWords(uiWords);
  const { calendars } = useWords(shellWords);
  const locale = useLocale();
  const query = useCalendars();

  const columns: Column<Calendar>[] = [
    { header: ui.name, share: 22, cell: ({ name }) => <Link to={paths.calendar(name)}>{name}</Link> },
    { header: ui.description, share: 34, cell: ({ description }) => <span className="muted">{description}</span> },
    ...useGroupColumn(query.data),
    { header: t.weekend, cell: (calendar) => weekendInWords(calendar, locale) },
    { header: t.daysOff, end: true, cell: ({ daysOff }) => daysOff.length },
    { header: t.workingDays, end: true, cell: ({ workingDays }) => workingDays.length },
    { header: t.lastDate, end: true, cell: ({ daysOff, workingDays }) => [...daysOff, ...workingDays].sort().at(-1) },
  ];
  const create = useMay()("define") && (
    <DialogButton kind="primary" icon={Plus} dialog={(close) => <CalendarDialog onClose={close} />}>
      {t.create}
    </DialogButton>
  );
  return (
    <Page title={calendars} actions={create}>
      <NamedList
        label={calendars}
        {...{ query, columns }}
        empty={<Empty icon={CalendarDays} title={t.none} hint={t.noneHint} />}
      />
    </Page>
  );
}
