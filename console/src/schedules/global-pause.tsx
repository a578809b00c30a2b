import { useQuery } from "@tanstack/react-query";
import { CirclePause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api.ts";
import { Allowed } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { useAction } from "../ui/action.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/states.tsx";
import { scheduleWords } from "../words/schedules.ts";

export const REFRESH_MS = 3000;

/** Whether all schedules are held. One reader on a page, the notice, keeps the answer fresh for the others. */
export function useIsHeld(refetchInterval?: number): boolean {
  return (
    useQuery({ queryKey: ["scheduler"], queryFn: () => api().schedules.status(), refetchInterval }).data?.paused ??
    false
  );
}

export function PauseAllButton(): ReactNode {
  const t = useWords(scheduleWords);
  const { run, busy } = useAction({
    call: () => api().schedules.pauseAll(),
    confirm: () => ({ title: t.pauseAllTitle, body: t.pauseAllBody, verb: t.pauseAll }),
  });
  return (
    !useIsHeld() && (
      <Button icon={CirclePause} busy={busy} onClick={() => run()}>
        {t.pauseAll}
      </Button>
    )
  );
}

export function HeldNotice(): ReactNode {
  const t = useWords(scheduleWords);
  const { run, busy } = useAction({ call: () => api().schedules.resumeAll(), done: t.resumedAll });
  return (
    useIsHeld(REFRESH_MS) && (
      <Notice tone="amber">
        <div className="held row">
          <p className="grow">{t.allHeld}</p>
          <Allowed to="administer">
            <Button small icon={Play} busy={busy} onClick={() => run()}>
              {t.resumeAll}
            </Button>
          </Allowed>
        </div>
      </Notice>
    )
  );
}
