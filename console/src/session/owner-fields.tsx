import { type ReactNode, useState } from "react";
import { DEFAULT_OWNER } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { SelectField, TextField, readNames } from "../ui/form.tsx";
import { ownerWords } from "../words/owners.ts";
import { useHasGroups } from "./groups.tsx";
import { useMay, useSession } from "./session.ts";

/** The groups in which the user may define, and the one that the server takes when none is named. */
export function useOwnGroups(): { names: string[]; usual: string | undefined } {
  const may = useMay();
  const names = useSession().groups.flatMap(({ name }) => (may("define", name) ? name : []));
  return { names, usual: names.length === 1 ? names[0] : names.find((name) => name === DEFAULT_OWNER.group) };
}

interface GroupProps {
  value: string | undefined;
  onChange: (group: string | undefined) => void;
  /** What naming no group means, where that is not the user's usual one. */
  unnamed?: string;
  problem?: string;
}

export function GroupField({ value, onChange, unnamed, problem }: GroupProps): ReactNode {
  const t = useWords(ownerWords);
  const { names, usual } = useOwnGroups();
  if (!useHasGroups([{ group: value }])) return null;

  const shown = value ?? (unnamed ? "" : (usual ?? ""));
  const none = unnamed || shown === "" ? [{ value: "", label: unnamed ?? t.choose }] : [];
  return (
    <SelectField
      label={t.group}
      problem={problem}
      options={[...none, ...names.map((name) => ({ value: name, label: name }))]}
      value={shown}
      onChange={(name) => onChange(name || undefined)}
    />
  );
}

interface SharingProps {
  value: readonly string[] | undefined;
  onChange: (groups: string[]) => void;
  problem?: string;
}

/** Typed and not picked, as an editor may share with groups that they cannot list. */
export function SharingField({ value = [], onChange, problem }: SharingProps): ReactNode {
  const t = useWords(ownerWords);
  const [typed, setTyped] = useState("");
  if (!useHasGroups() && value.length === 0 && !typed) return null;
  return (
    <TextField
      {...t.sharedWith}
      problem={problem}
      value={readNames(typed).join() === value.join() ? typed : value.join(", ")}
      onChange={(text) => {
        setTyped(text);
        onChange(readNames(text));
      }}
    />
  );
}
