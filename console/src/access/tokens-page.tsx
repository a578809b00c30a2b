import { useQuery } from "@tanstack/react-query";
import { Ban, KeyRound, Pencil, Plus, RefreshCw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../api.ts";
import { EVERY_GROUP, type Token, everyResult } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { useAction } from "../ui/action.ts";
import { Badge } from "../ui/badge.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { NamedList } from "../ui/named-list.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import type { Column } from "../ui/table.tsx";
import { Time, useNow } from "../ui/time.tsx";
import { accessWords } from "../words/access.ts";
import { ownerWords } from "../words/owners.ts";
import { shellWords } from "../words/shell.ts";
import { uiWords } from "../words/ui.ts";
import { useNameColumns } from "./naming.tsx";
import { RotateDialog, TokenDialog, ValueDialog } from "./token-dialogs.tsx";

function Expiry({ at }: { at: number | undefined }): ReactNode {
  const t = useWords(accessWords).tokens;
  const now = useNow();
  if (!at) return <span className="muted">{t.never}</span>;
  return at > now ? <Time relative at={at} /> : <Badge tone="red">{t.expired}</Badge>;
}

export function Component(): ReactNode {
  const t = useWords(accessWords);
  const ui = useWords(uiWords);
  const owners = useWords(ownerWords);
  const { tokens } = useWords(shellWords);
  const query = useQuery({ queryKey: ["tokens"], queryFn: () => everyResult((paging) => api().tokens.list(paging)) });
  const [dialog, setDialog] = useState<{ editing?: Token }>();
  const [rotating, setRotating] = useState<string>();
  const [saved, setSaved] = useState<Token>();
  const revoke = useAction({
    call: (name: string) => api().tokens.delete(name),
    confirm: (name) => ({ title: t.tokens.revokeTitle(name), body: t.tokens.revokeBody, verb: t.tokens.revoke }),
    done: (_, name) => t.tokens.revoked(name),
  });

  const columns: Column<Token>[] = [
    ...useNameColumns(26),
    { header: t.role, cell: ({ role }) => <Badge tone={role === "ADMIN" ? "accent" : "grey"}>{t.roles[role]}</Badge> },
    { header: owners.group, cell: ({ group }) => (group === EVERY_GROUP ? owners.allGroups : group) },
    { header: t.tokens.expires, cell: ({ expiresAt }) => <Expiry at={expiresAt} /> },
    { header: t.tokens.oldValue, cell: ({ previousUntil }) => <Time relative at={previousUntil} /> },
    {
      header: ui.actions,
      hidesHeader: true,
      end: true,
      cell: (token) => (
        <div className="row-buttons row">
          <Button small kind="quiet" icon={RefreshCw} onClick={() => setRotating(token.name)}>
            {t.tokens.rotate}
          </Button>
          <Button small kind="quiet" icon={Ban} onClick={() => revoke.run(token.name)}>
            {t.tokens.revoke}
          </Button>
          <IconButton small icon={Pencil} label={t.edit(token.name)} onClick={() => setDialog({ editing: token })} />
        </div>
      ),
    },
  ];
  const create = (
    <Button kind="primary" icon={Plus} onClick={() => setDialog({})}>
      {t.tokens.create}
    </Button>
  );
  return (
    <Page title={tokens} actions={create}>
      <NamedList
        label={tokens}
        {...{ query, columns }}
        empty={<Empty icon={KeyRound} title={t.tokens.none} hint={t.tokens.noneHint} />}
      />
      {dialog && <TokenDialog {...dialog} onSaved={setSaved} onClose={() => setDialog(undefined)} />}
      {rotating && <RotateDialog name={rotating} onSaved={setSaved} onClose={() => setRotating(undefined)} />}
      {saved?.token && <ValueDialog name={saved.name} value={saved.token} onClose={() => setSaved(undefined)} />}
    </Page>
  );
}
