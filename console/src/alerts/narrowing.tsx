/** What a rule or a silence covers. */
import type { ReactNode } from "react";
import { EVERY_GROUP, type Silence } from "../sdk.ts";
import { useHasGroups } from "../session/groups.tsx";
import { GroupField } from "../session/owner-fields.tsx";
import { type Right, useMay, useSession } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { ChecksField, NamesField } from "../ui/form.tsx";
import { alertWords } from "../words/alerts.ts";
import { totalsWords } from "../words/totals.ts";

type Narrowing = Pick<Silence, "groups" | "kinds" | "names" | "group">;

/** The server refuses an empty list. */
export const orNone = <T,>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

/** What a new one covers. The form says it outright, as the server's default depends on whether a group is named. */
export function useOwnCoverage(right: Right): string[] {
  const may = useMay();
  const { groups } = useSession();
  return may(right, EVERY_GROUP) ? [EVERY_GROUP] : groups.map(({ name }) => name).filter((name) => may(right, name));
}

interface Props {
  /** Needed in the group that owns it. */
  right: Right;
  value: Narrowing;
  onChange: (change: Narrowing) => void;
}

export function NarrowingFields({ right, value: { kinds, names, groups, group }, onChange }: Props): ReactNode {
  const t = useWords(alertWords);
  const words = useWords(totalsWords);
  return (
    <>
      <NamesField {...t.names} value={names} onChange={(list) => onChange({ names: orNone(list) })} />
      <ChecksField
        {...t.kinds}
        options={words.kinds}
        value={kinds}
        onChange={(list) => onChange({ kinds: orNone(list) })}
      />
      {useHasGroups() && (
        <div className="columns">
          <NamesField required {...t.groups} value={groups} onChange={(list) => onChange({ groups: orNone(list) })} />
          <GroupField right={right} value={group} onChange={(chosen) => onChange({ group: chosen })} />
        </div>
      )}
    </>
  );
}

export function Coverage({ kinds = [], names = [], groups = [] }: Narrowing): ReactNode {
  const t = useWords(alertWords);
  const words = useWords(totalsWords);
  const parts = [
    kinds.map((kind) => words.kinds[kind]).join(", "),
    names.join(", "),
    useHasGroups() && !groups.includes(EVERY_GROUP) && t.inGroups(groups.join(", ")),
  ];
  return <p className="reason">{parts.filter(Boolean).join(" · ") || t.everything}</p>;
}
