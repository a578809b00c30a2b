import "./alerts.css";

import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useMay } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { DialogButton } from "../ui/dialog-button.tsx";
import { Page } from "../ui/page.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { useParam } from "../ui/url-state.ts";
import { alertWords } from "../words/alerts.ts";
import { shellWords } from "../words/shell.ts";
import { History } from "./history.tsx";
import { RecipientDialog } from "./recipient-dialog.tsx";
import { Recipients } from "./recipients.tsx";
import { RuleDialog } from "./rule-dialog.tsx";
import { Rules } from "./rules.tsx";
import { SilenceDialog } from "./silence-dialog.tsx";
import { Silences } from "./silences.tsx";

const LISTS = [
  { id: "rules", List: Rules, Dialog: RuleDialog, right: "define" },
  { id: "recipients", List: Recipients, Dialog: RecipientDialog, right: "define" },
  { id: "silences", List: Silences, Dialog: SilenceDialog, right: "operate" },
] as const;

export function Component(): ReactNode {
  const t = useWords(alertWords);
  const { alerts } = useWords(shellWords);
  const [tab] = useParam("tab");
  const may = useMay();
  const list = LISTS.find(({ id }) => id === tab);
  const create = list && may(list.right) && (
    <DialogButton kind="primary" icon={Plus} dialog={(close) => <list.Dialog onClose={close} />}>
      {t[list.id].create}
    </DialogButton>
  );
  return (
    <Page title={alerts} actions={create}>
      <Tabs
        label={alerts}
        tabs={[
          { id: "history", label: t.history.title, content: <History /> },
          ...LISTS.map(({ id, List }) => ({ id, label: t[id].title, content: <List /> })),
        ]}
      />
    </Page>
  );
}
