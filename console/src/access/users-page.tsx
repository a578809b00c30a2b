import { useQuery } from "@tanstack/react-query";
import { Plus, UserRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../api.ts";
import { type User, everyResult } from "../sdk.ts";
import { useSession } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { NamedList } from "../ui/named-list.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import type { Column } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { accessWords } from "../words/access.ts";
import { shellWords } from "../words/shell.ts";
import { uiWords } from "../words/ui.ts";
import { RowButtons, useDeletion, useNameColumns } from "./naming.tsx";
import { UserDialog } from "./user-dialog.tsx";

function Rights({ user: { admin, grants } }: { user: User }): ReactNode {
  const t = useWords(accessWords);
  if (admin) return <Badge tone="accent">{t.roles.ADMIN}</Badge>;
  if (grants.length === 0) return <span className="muted">{t.users.noRights}</span>;
  return (
    <div className="row wrap">
      {grants.map(({ namespace, group, role }, index) => (
        <Badge key={index}>{`${namespace} / ${group} · ${t.roles[role]}`}</Badge>
      ))}
    </div>
  );
}

export function Component(): ReactNode {
  const t = useWords(accessWords);
  const ui = useWords(uiWords);
  const { users } = useWords(shellWords);
  const { identity } = useSession();
  const query = useQuery({ queryKey: ["users"], queryFn: () => everyResult((paging) => api().users.list(paging)) });
  const isFirst = query.data?.length === 0;
  const [dialog, setDialog] = useState<{ editing?: User }>();
  const remove = useDeletion("users");

  const columns: Column<User>[] = [
    ...useNameColumns(24),
    { header: t.users.rights, share: 42, cell: (user) => <Rights user={user} /> },
    { header: ui.updated, cell: ({ updateTime }) => <Time relative at={updateTime} /> },
    {
      header: ui.actions,
      hidesHeader: true,
      end: true,
      cell: (editing) => (
        <RowButtons
          name={editing.name}
          onEdit={() => setDialog({ editing })}
          onDelete={() => remove.run(editing.name)}
        />
      ),
    },
  ];
  const create = query.data && (
    <Button kind="primary" icon={Plus} onClick={() => setDialog({})}>
      {t.users.create}
    </Button>
  );
  return (
    <Page title={users} actions={create}>
      {identity.kind === "ANYONE" && query.data && !isFirst && <Notice tone="amber">{t.users.forcedOpen}</Notice>}
      <NamedList
        label={users}
        {...{ query, columns }}
        empty={<Empty icon={UserRound} title={t.users.none} hint={t.users.noneHint} />}
      />
      {dialog && <UserDialog {...dialog} isFirst={isFirst} onClose={() => setDialog(undefined)} />}
    </Page>
  );
}
