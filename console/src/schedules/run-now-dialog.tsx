import { type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import { api } from "../api.ts";
import { paths } from "../paths.ts";
import { changedKeys } from "../run/changes.ts";
import type { ScheduleView, SlotRecord } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { ActionDialog } from "../ui/action-dialog.tsx";
import { JsonField } from "../ui/json-editor.tsx";
import { toast } from "../ui/toasts.tsx";
import { runWords } from "../words/run.ts";
import { scheduleWords } from "../words/schedules.ts";

export function RunNowDialog({
  schedule: { name, startWorkflowRequest },
  onClose,
}: {
  schedule: ScheduleView;
  onClose: () => void;
}): ReactNode {
  const t = useWords(scheduleWords);
  const run = useWords(runWords);
  const navigate = useNavigate();
  const [input, setInput] = useState(startWorkflowRequest.input);
  const fateOf = ({ outcome, reason = "" }: SlotRecord): string => `${t.outcomes[outcome]}: ${t.reason(reason)}`;

  // The schedule's overlap policy applies, so a call that works may still start nothing.
  async function call(): Promise<SlotRecord> {
    const slot = await api().schedules.run(name, { input: changedKeys(startWorkflowRequest.input, input) });
    if (!slot.workflowId && slot.outcome !== "QUEUED") throw new Error(fateOf(slot));
    return slot;
  }

  return (
    <ActionDialog
      title={t.runNowTitle(name)}
      submitLabel={t.runNow}
      onDone={(slot) => (slot.workflowId ? navigate(paths.run(slot.workflowId)) : toast(fateOf(slot)))}
      {...{ call, onClose }}
    >
      <JsonField label={run.input} hint={t.runNowHint} value={input} onChange={setInput} />
    </ActionDialog>
  );
}
