import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { locked } from "../session/lock.ts";
import { useWords } from "../shell/preferences.ts";
import { useStore } from "../shell/store.ts";
import { uiWords } from "../words/ui.ts";
import { Button, IconButton } from "./button.tsx";
import { Form } from "./form.tsx";
import { Notice } from "./states.tsx";

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** Open for as long as it is rendered. Its first control gets the focus. */
export function Dialog({ title, wide, onClose, children }: DialogProps): ReactNode {
  const t = useWords(uiWords);
  const id = useId();
  const ref = useRef<HTMLDialogElement>(null);
  const isLocked = useStore(locked);

  useLayoutEffect(() => {
    // A modal would keep the keyboard from the log-in page.
    if (isLocked) return undefined;
    const dialog = ref.current;
    dialog?.showModal();
    // Closing it, and not only removing it, gives the focus back to what opened it.
    return () => dialog?.close();
  }, [isLocked]);

  return (
    <dialog ref={ref} className={wide ? "dialog wide" : "dialog"} aria-labelledby={id} onCancel={onClose}>
      <h2 id={id} className="dialog-head">
        {title}
      </h2>
      <div className="dialog-body stack">{children}</div>
      <IconButton icon={X} label={t.close} onClick={onClose} />
    </dialog>
  );
}

interface FormDialogProps extends DialogProps {
  submitLabel: string;
  danger?: boolean;
  busy?: boolean;
  /** Why the last submission failed. */
  error?: Error | null;
  onSubmit: () => void;
}

export function FormDialog({
  submitLabel,
  danger,
  busy,
  error,
  onSubmit,
  children,
  ...dialog
}: FormDialogProps): ReactNode {
  const t = useWords(uiWords);
  return (
    <Dialog {...dialog}>
      <Form onSubmit={onSubmit}>
        {children}
        {error && <Notice tone="red">{error.message}</Notice>}
        <div className="dialog-foot row">
          <Button onClick={dialog.onClose}>{t.cancel}</Button>
          <Button type="submit" kind={danger ? "danger" : "primary"} busy={busy}>
            {submitLabel}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}
