import { MessagesSquare, Send } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "react-router";
import { useNameColumns } from "../access/naming.tsx";
import { api } from "../api.ts";
import { paths } from "../paths.ts";
import type { ChannelAnswer, RecipientView } from "../sdk.ts";
import { useGroupColumn } from "../session/groups.tsx";
import { useMay } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { useAction } from "../ui/action.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { NamedList } from "../ui/named-list.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import type { Column } from "../ui/table.tsx";
import { alertWords } from "../words/alerts.ts";
import { runsWords } from "../words/runs.ts";
import { useEditing } from "./editing.tsx";
import { useRecipients } from "./queries.ts";
import { RecipientDialog } from "./recipient-dialog.tsx";

function TestButton({ name }: { name: string }): ReactNode {
  const t = useWords(alertWords).recipients;
  const [result, setResult] = useState<ChannelAnswer>();
  const { run, busy } = useAction({ call: () => api().alerts.recipients.test(name), onDone: setResult });
  return (
    <>
      <Button small kind="quiet" icon={Send} busy={busy} onClick={() => run()}>
        {t.test}
      </Button>
      {result && (
        <Dialog title={t.testOf(name)} onClose={() => setResult(undefined)}>
          <Notice tone={result.delivered ? "green" : "red"}>{result.delivered ? t.delivered : t.refused}</Notice>
          <div className="stack tight">
            <h3 className="row">
              {t.answer} {result.status && <Badge>{result.status}</Badge>}
            </h3>
            <p className="channel-answer mono" tabIndex={0}>
              {result.answer}
            </p>
          </div>
        </Dialog>
      )}
    </>
  );
}

function Trouble({ name, problem, waiting }: RecipientView): ReactNode {
  const t = useWords(alertWords).recipients;
  if (!problem && waiting === 0) return <span className="muted">–</span>;
  return (
    <Link className="row" to={paths.deliveriesTo(name)} title={problem}>
      {problem && <Badge tone="red">{t.failing}</Badge>}
      {waiting > 0 && <Badge tone="blue">{t.waiting(waiting)}</Badge>}
    </Link>
  );
}

export function Recipients(): ReactNode {
  const t = useWords(alertWords).recipients;
  const { status } = useWords(runsWords);
  const may = useMay();
  const query = useRecipients();
  const [buttons, dialog] = useEditing("recipients", RecipientDialog);
  const columns: Column<RecipientView>[] = [
    ...useNameColumns(20),
    { header: t.channel, cell: ({ channel }) => t.channels[channel] },
    {
      header: t.address,
      share: 34,
      cell: ({ to, url = to?.join(", ") }) => (
        <code className="muted" title={url}>
          {url}
        </code>
      ),
    },
    ...useGroupColumn(query.data),
    { header: status, cell: (recipient) => <Trouble {...recipient} /> },
    {
      header: t.test,
      hidesHeader: true,
      cell: ({ name, group }) => may("operate", group) && <TestButton name={name} />,
    },
    buttons,
  ];
  const empty = <Empty icon={MessagesSquare} title={t.none} hint={t.noneHint} />;
  return (
    <>
      <NamedList label={t.title} {...{ query, columns, empty }} />
      {dialog}
    </>
  );
}
