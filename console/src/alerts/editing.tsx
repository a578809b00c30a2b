import { type ComponentType, type ReactNode, useState } from "react";
import { type DialogProps, RowButtons } from "../access/naming.tsx";
import { api } from "../api.ts";
import { useMay } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { useAction } from "../ui/action.ts";
import type { Column } from "../ui/table.tsx";
import { accessWords } from "../words/access.ts";
import { alertWords } from "../words/alerts.ts";
import { uiWords } from "../words/ui.ts";

/** The last column of a list, whose buttons edit and delete a row, and the dialog that is open for one. */
export function useEditing<T extends { name: string; group?: string }>(
  kind: "recipients" | "rules" | "silences",
  Dialog: ComponentType<DialogProps<T>>,
): [column: Column<T>, dialog: ReactNode] {
  const { deleteBody } = useWords(alertWords)[kind];
  const access = useWords(accessWords);
  const ui = useWords(uiWords);
  const may = useMay();
  const [editing, setEditing] = useState<T>();
  const remove = useAction({
    call: (name: string) => api().alerts[kind].delete(name),
    confirm: (name) => ({ title: access.deleteTitle(name), body: deleteBody, verb: ui.delete }),
    done: (_, name) => access.deleted(name),
  });
  const cell = (row: T): ReactNode =>
    may(kind === "silences" ? "operate" : "define", row.group) && (
      <RowButtons name={row.name} onEdit={() => setEditing(row)} onDelete={() => remove.run(row.name)} />
    );
  return [
    { header: ui.actions, hidesHeader: true, end: true, cell },
    editing && <Dialog editing={editing} onClose={() => setEditing(undefined)} />,
  ];
}
