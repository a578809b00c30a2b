/** Groups as other pages show them. Where a namespace has only `default`, none of this appears. */
import { Pause, Share2, Users } from "lucide-react";
import type { ReactNode } from "react";
import { DEFAULT_OWNER, type Shareable, groupOf } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { Badge } from "../ui/badge.tsx";
import { Select } from "../ui/form.tsx";
import type { Column } from "../ui/table.tsx";
import { ownerWords } from "../words/owners.ts";
import { useSession } from "./session.ts";

/** A user sees only their own groups, so `things` that are shared with them may tell of more. */
export function useHasGroups(things: readonly Shareable[] = []): boolean {
  const names = [...useSession().groups.map(({ name }) => name), ...things.map(groupOf)];
  return names.some((name) => name !== DEFAULT_OWNER.group);
}

function GroupName({ of }: { of: Shareable }): ReactNode {
  const t = useWords(ownerWords);
  const sharing = of.sharedWith?.length ? `${t.sharedWith.label}: ${of.sharedWith.join(", ")}` : undefined;
  return (
    <span className="row" title={sharing}>
      {groupOf(of)}
      {sharing && <Share2 className="muted" role="img" aria-hidden={false} aria-label={sharing} />}
    </span>
  );
}

/** One column or none. */
export function useGroupColumn(rows?: readonly Shareable[]): Column<Shareable>[] {
  const { group } = useWords(ownerWords);
  return useHasGroups(rows) ? [{ header: group, cell: (row) => <GroupName of={row} /> }] : [];
}

/** Stands in for the state of a trigger that would fire, if its group holds it back. */
export function useDisabledBadge(): (trigger: Shareable) => ReactNode {
  const { groupDisabled } = useWords(ownerWords);
  const { groups } = useSession();
  return (trigger) =>
    groups.some(({ name, enabled }) => name === groupOf(trigger) && !enabled) && (
      <Badge tone="amber" icon={Pause}>
        {groupDisabled}
      </Badge>
    );
}

/** For beside a page's title. */
export function GroupBadge({ of }: { of: Shareable | undefined }): ReactNode {
  const { group } = useWords(ownerWords);
  if (!useHasGroups(of && [of]) || !of) return null;
  return (
    <Badge icon={Users}>
      <span className="unseen">{group}</span>
      <GroupName of={of} />
    </Badge>
  );
}

export function GroupFilter({ value, onChange }: { value: string; onChange: (group: string) => void }): ReactNode {
  const t = useWords(ownerWords);
  const options = useSession().groups.map(({ name }) => ({ value: name, label: name }));
  if (options.length < 2 && !value) return null;
  return (
    <Select aria-label={t.group} options={[{ value: "", label: t.allGroups }, ...options]} {...{ value, onChange }} />
  );
}
