import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useMay } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { DialogButton } from "../ui/dialog-button.tsx";
import { Page } from "../ui/page.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { useParam } from "../ui/url-state.ts";
import { eventWords } from "../words/events.ts";
import { shellWords } from "../words/shell.ts";
import { HookDialog } from "./hook-dialog.tsx";
import { Hooks } from "./hooks.tsx";
import { Log } from "./log.tsx";
import { Sources } from "./sources.tsx";

export function Component(): ReactNode {
  const t = useWords(eventWords);
  const { events } = useWords(shellWords);
  const [tab] = useParam("tab");
  const create = useMay()("define") && tab === "hooks" && (
    <DialogButton kind="primary" icon={Plus} dialog={(close) => <HookDialog onClose={close} />}>
      {t.hooks.create}
    </DialogButton>
  );
  return (
    <Page title={events} actions={create}>
      <Tabs
        label={events}
        tabs={[
          { id: "log", label: t.log, content: <Log /> },
          { id: "hooks", label: t.hooks.title, content: <Hooks /> },
          { id: "sources", label: t.sources, content: <Sources /> },
        ]}
      />
    </Page>
  );
}
