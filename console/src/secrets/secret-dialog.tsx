import { type ReactNode, useState } from "react";
import type { DialogProps } from "../access/naming.tsx";
import type { Secret } from "../sdk.ts";
import { GroupField, SharingField, useOwnGroups } from "../session/owner-fields.tsx";
import { useWords } from "../shell/preferences.ts";
import { ActionDialog } from "../ui/action-dialog.tsx";
import { TextAreaField, TextField } from "../ui/form.tsx";
import { accessWords } from "../words/access.ts";
import { secretWords } from "../words/secrets.ts";
import { uiWords } from "../words/ui.ts";
import { type Shelf, callsOn, expressionOf } from "./shelves.ts";

export function SecretDialog({ shelf, editing, onClose }: DialogProps<Secret> & { shelf: Shelf }): ReactNode {
  const t = useWords(secretWords);
  const { saved, taken } = useWords(accessWords);
  const ui = useWords(uiWords);
  const { usual } = useOwnGroups();
  const [name, setName] = useState(editing?.name ?? "");
  const [group, setGroup] = useState(editing?.group ?? usual);
  const [sharedWith, setSharedWith] = useState(editing?.sharedWith ?? []);
  const [value, setValue] = useState("");

  async function call(): Promise<void> {
    if (value === "") throw new Error(t.needsValue);
    const others = editing ? [] : await callsOn(shelf).list();
    if (others.some((other) => other.name === name && other.group === group && !other.fromServer)) {
      throw new Error(taken(name));
    }
    // As in the CLI: the line break after one line is a slip, but that after a key's lines is part of the key.
    await callsOn(shelf).save(name, /^(.+)\n$/.exec(value)?.[1] ?? value, { group, sharedWith });
  }

  return (
    <ActionDialog
      title={editing ? t.replaceTitle(name) : t[shelf].create}
      submitLabel={editing ? t.replace : ui.save}
      done={saved(name)}
      {...{ call, onClose }}
    >
      {!editing && (
        <div className="columns">
          <TextField
            required
            mono
            label={ui.name}
            hint={<code>{expressionOf(shelf, name || "NAME")}</code>}
            value={name}
            onChange={(text) => setName(text.trim())}
          />
          <GroupField value={group} onChange={setGroup} />
        </div>
      )}
      <TextAreaField
        mono
        label={t.value}
        hint={editing ? t.replaceHint : t.valueHint}
        value={value}
        onChange={setValue}
      />
      <SharingField value={sharedWith} onChange={setSharedWith} />
    </ActionDialog>
  );
}
