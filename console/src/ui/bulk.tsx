import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { BulkReply } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { uiWords } from "../words/ui.ts";
import { useAction } from "./action.ts";
import { Button } from "./button.tsx";
import type { Question } from "./confirm.tsx";
import { toast, toastFailure } from "./toasts.tsx";

export interface BulkAction {
  label: string;
  icon: LucideIcon;
  /** Those of the selected rows that it applies to. */
  keys: string[];
  call: (keys: string[]) => Promise<BulkReply>;
  question?: (count: number) => Omit<Question, "verb">;
}

interface Props {
  count: number;
  actions: BulkAction[];
  /** Gets the rows that are still selected: those for which the action failed. */
  onSelect: (keys: Set<string>) => void;
  /** Buttons that ask for more than a yes. */
  children?: ReactNode;
}

export function toastBulk(label: string, reply: BulkReply, t: typeof uiWords.en): void {
  const { bulkSuccessfulResults: done, bulkErrorResults: errors } = reply;
  const reasons = Object.values(errors);
  if (done.length > 0) toast(t.bulkDone(label, done.length));
  if (reasons[0] !== undefined) toastFailure(t.bulkFailed(reasons.length, reasons[0]));
}

function BulkButton({ action, onSelect }: Pick<Props, "onSelect"> & { action: BulkAction }): ReactNode {
  const t = useWords(uiWords);
  const { label, icon, keys, call, question } = action;
  const { run, busy } = useAction({
    call,
    confirm: question && (({ length }) => ({ ...question(length), verb: label })),
    onDone(reply) {
      toastBulk(label, reply, t);
      onSelect(new Set(Object.keys(reply.bulkErrorResults)));
    },
  });
  return (
    <Button icon={icon} busy={busy} disabled={keys.length === 0} onClick={() => run(keys)}>
      {label}
    </Button>
  );
}

/** What can be done with the selected rows of a table. It floats at the foot of the window, so that no row moves. */
export function BulkBar({ count, actions, onSelect, children }: Props): ReactNode {
  const t = useWords(uiWords);
  if (count === 0) return null;
  return (
    <div className="bulk-bar row wrap" role="group" aria-label={t.selection}>
      <strong>{t.selected(count)}</strong>
      {children}
      {actions.map((action) => (
        <BulkButton key={action.label} action={action} onSelect={onSelect} />
      ))}
      <Button kind="quiet" onClick={() => onSelect(new Set())}>
        {t.clearSelection}
      </Button>
    </div>
  );
}
