import type { ReactNode } from "react";
import { useWords } from "../shell/preferences.ts";
import { Notice } from "../ui/states.tsx";
import { ownerWords } from "../words/owners.ts";
import { useMay } from "./session.ts";

/** Says why a form has no Save, if it has none. A new thing has no `group` yet. */
export function ReadOnlyNotice({ group }: { group: string | undefined }): ReactNode {
  const t = useWords(ownerWords);
  return !useMay()("define", group) && <Notice>{group === undefined ? t.mayNotDefine : t.readOnly(group)}</Notice>;
}
