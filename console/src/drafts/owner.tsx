/** The group of a draft, and those that it is shared with. */
import type { ReactNode } from "react";
import { listIn, textIn } from "../graph/outline.ts";
import type { JsonObject, Shareable } from "../sdk.ts";
import { GroupField, SharingField } from "../session/owner-fields.tsx";
import type { Binding } from "./binding.ts";

export function Group({ of }: { of: Binding }): ReactNode {
  return <GroupField problem={of.problem} value={textIn(of.value) || undefined} onChange={of.set} />;
}

export function Sharing({ of }: { of: Binding }): ReactNode {
  return (
    <SharingField
      problem={of.problem}
      value={listIn(of.value).map(textIn)}
      onChange={(groups) => of.type(groups.length > 0 ? groups : undefined)}
    />
  );
}

/** The server keeps `sharedWith` when it is left out, but a draft without it is shared with nobody. */
export function withSharing(draft: JsonObject, opened: Shareable | undefined): JsonObject {
  return opened?.sharedWith?.length ? { sharedWith: [], ...draft } : draft;
}
