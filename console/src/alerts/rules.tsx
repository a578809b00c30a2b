import { useQuery } from "@tanstack/react-query";
import { BellRing } from "lucide-react";
import type { ReactNode } from "react";
import { useNameColumns } from "../access/naming.tsx";
import { api } from "../api.ts";
import { type Occasion, type RuleView, everyResult } from "../sdk.ts";
import { useGroupColumn } from "../session/groups.tsx";
import { useWords } from "../shell/preferences.ts";
import { Badge } from "../ui/badge.tsx";
import { NamedList } from "../ui/named-list.tsx";
import { Empty } from "../ui/states.tsx";
import type { Column } from "../ui/table.tsx";
import { alertWords } from "../words/alerts.ts";
import { useEditing } from "./editing.tsx";
import { Coverage } from "./narrowing.tsx";
import { RuleDialog } from "./rule-dialog.tsx";

export function Occasions({ on, after, deadline, threshold }: Partial<RuleView>): ReactNode {
  const t = useWords(alertWords);
  const limits: Partial<Record<Occasion, string | number>> = {
    RUN_TOO_LONG: after,
    NO_SUCCESS: deadline?.at,
    QUEUE_BACKLOG: threshold,
    RETRY_BACKLOG: threshold,
  };
  return (
    <span className="row wrap">
      {on?.map((occasion) => (
        <Badge key={occasion}>
          {t.occasions[occasion]}
          {limits[occasion] !== undefined && ` · ${limits[occasion]}`}
        </Badge>
      )) ?? t.everything}
    </span>
  );
}

export function Rules(): ReactNode {
  const t = useWords(alertWords);
  const query = useQuery({
    queryKey: ["alert-rules"],
    queryFn: () => everyResult((paging) => api().alerts.rules.list(paging)),
  });
  const [buttons, dialog] = useEditing("rules", RuleDialog);
  const columns: Column<RuleView>[] = [
    ...useNameColumns(15),
    { header: t.on, share: 34, cell: (rule) => <Occasions {...rule} /> },
    { header: t.covers, share: 18, cell: (rule) => <Coverage {...rule} /> },
    { header: t.rules.tells, share: 15, cell: ({ recipients }) => <p className="reason">{recipients.join(", ")}</p> },
    ...useGroupColumn(),
    buttons,
  ];
  const empty = <Empty icon={BellRing} title={t.rules.none} hint={t.rules.noneHint} />;
  return (
    <>
      <NamedList label={t.rules.title} {...{ query, columns, empty }} />
      {dialog}
    </>
  );
}
