import "./drafts.css";

import { Redo2, Undo2 } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent } from "react";
import { useWords } from "../shell/preferences.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { isReadable } from "../ui/form.tsx";
import { draftWords } from "../words/drafts.ts";
import { uiWords } from "../words/ui.ts";
import type { Draft } from "./draft.ts";

interface Props {
  draft: Draft;
  busy: boolean;
  onSave: () => void;
  /** More buttons, before Save. */
  children?: ReactNode;
}

/** Whether the draft holds all that the page shows. A name that is being typed takes effect first. */
export function isSettled(): boolean {
  if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
  return isReadable(document.body);
}

/** Undo, redo and save, as buttons and as the usual keys. */
export function DraftActions({ draft: { undo, redo }, busy, onSave, children }: Props): ReactNode {
  const t = useWords(draftWords);
  const ui = useWords(uiWords);

  function save(): void {
    if (!busy && isSettled()) onSave();
  }

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (!(event.ctrlKey || event.metaKey) || event.defaultPrevented || document.querySelector("dialog[open]")) return;
    const actions = { z: event.shiftKey ? redo : undo, y: redo, s: save };
    const key = event.key.toLowerCase();
    if (!Object.hasOwn(actions, key)) return;
    event.preventDefault();
    actions[key as keyof typeof actions]?.();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKeyDown(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);

  return (
    <>
      <IconButton icon={Undo2} label={t.undo} disabled={!undo} onClick={undo} />
      <IconButton icon={Redo2} label={t.redo} disabled={!redo} onClick={redo} />
      {children}
      <Button kind="primary" busy={busy} onClick={save}>
        {ui.save}
      </Button>
    </>
  );
}
