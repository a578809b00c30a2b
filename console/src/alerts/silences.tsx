import { useQuery } from "@tanstack/react-query";
import { BellOff } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api.ts";
import { type Silence, everyResult } from "../sdk.ts";
import { useGroupColumn } from "../session/groups.tsx";
import { useWords } from "../shell/preferences.ts";
import { Badge } from "../ui/badge.tsx";
import { NamedList } from "../ui/named-list.tsx";
import { Empty } from "../ui/states.tsx";
import type { Column } from "../ui/table.tsx";
import { Time, useNow } from "../ui/time.tsx";
import { alertWords } from "../words/alerts.ts";
import { runsWords } from "../words/runs.ts";
import { uiWords } from "../words/ui.ts";
import { useEditing } from "./editing.tsx";
import { Coverage } from "./narrowing.tsx";
import { Occasions } from "./rules.tsx";
import { SilenceDialog } from "./silence-dialog.tsx";

const TONES = { planned: "blue", active: "amber", over: "grey" } as const;

function State({ from, until }: Silence): ReactNode {
  const { states } = useWords(alertWords).silences;
  const now = useNow();
  const state = now < from ? "planned" : now < until ? "active" : "over";
  return <Badge tone={TONES[state]}>{states[state]}</Badge>;
}

export function Silences(): ReactNode {
  const t = useWords(alertWords);
  const ui = useWords(uiWords);
  const { status } = useWords(runsWords);
  const query = useQuery({
    queryKey: ["alert-silences"],
    queryFn: () => everyResult((paging) => api().alerts.silences.list(paging)),
  });
  const [buttons, dialog] = useEditing("silences", SilenceDialog);
  const columns: Column<Silence>[] = [
    {
      header: ui.name,
      share: 18,
      cell: ({ name, reason }) => (
        <>
          <strong className="row-name">{name}</strong>
          <p className="reason muted small">{reason}</p>
        </>
      ),
    },
    { header: status, cell: (silence) => <State {...silence} /> },
    { header: t.silences.from, cell: ({ from }) => <Time at={from} /> },
    { header: t.silences.until, cell: ({ until }) => <Time at={until} /> },
    { header: t.on, share: 22, cell: ({ on }) => <Occasions on={on} /> },
    { header: t.covers, share: 16, cell: (silence) => <Coverage {...silence} /> },
    ...useGroupColumn(),
    buttons,
  ];
  const empty = <Empty icon={BellOff} title={t.silences.none} hint={t.silences.noneHint} />;
  return (
    <>
      <NamedList label={t.silences.title} {...{ query, columns, empty }} order={(a, b) => b.until - a.until} />
      {dialog}
    </>
  );
}
