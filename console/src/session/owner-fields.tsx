import { type ReactNode, useState } from "react";
import { DEFAULT_OWNER } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { NamesField, SelectField } from "../ui/form.tsx";
import { ownerWords } from "../words/owners.ts";
import { useHasGroups } from "./groups.tsx";
import { type Right, useMay, useSession } from "./session.ts";

/** The groups in which the user has a right, and the one that the server takes when none is named. */
export function useOwnGroups(right: Right = "define"): { names: string[]; usual: string | undefined } {
  const may = useMay();
  const names = useSession().groups.flatMap(({ name }) => (may(right, name) ? name : []));
  return { names, usual: names.length === 1 ? names[0] : names.find((name) => name === DEFAULT_OWNER.group) };
}

interface GroupProps {
  value: string | undefined;
  onChange: (group: string | undefined) => void;
  /** What naming no group means, where that is not the user's usual one. */
  unnamed?: string;
  problem?: string;
  /** What it takes to own the thing, if not `define`. */
  right?: Right;
}

export function GroupField({ value, onChange, unnamed, problem, right }: GroupProps): ReactNode {
  const t = useWords(ownerWords);
  const { names, usual } = useOwnGroups(right);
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
  // It must not vanish while its value is being retyped.
  const [wasGiven] = useState(value.length > 0);
  if (!useHasGroups() && value.length === 0 && !wasGiven) return null;
  return <NamesField {...t.sharedWith} {...{ value, onChange, problem }} />;
}
