import type { ReactNode } from "react";
import { useWords } from "../shell/preferences.ts";
import { CopyButton } from "../ui/button.tsx";
import { JsonEditor } from "../ui/json-editor.tsx";
import { Notice } from "../ui/states.tsx";
import { draftWords } from "../words/drafts.ts";
import type { Draft } from "./draft.ts";

/** While its text has a flaw the rest of the page must be `inert`, as a change there would replace the text. */
export function JsonPane({ draft, reveal }: { draft: Draft; reveal?: number }): ReactNode {
  const t = useWords(draftWords);
  return (
    <section className="pane json-pane" aria-label={t.json} data-unreadable={draft.flaw}>
      <div className="pane-head row">
        <h2 className="grow">{t.json}</h2>
        <CopyButton text={draft.text} />
      </div>
      <JsonEditor fill sharesUndo label={t.asJson} text={draft.text} onChange={draft.type} reveal={reveal} />
      {draft.flaw && <Notice tone="red">{draft.flaw}</Notice>}
    </section>
  );
}
