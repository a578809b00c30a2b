import { stringifyJson } from "../sdk.ts";
import { confirm } from "../ui/confirm.tsx";
import type { draftWords } from "../words/drafts.ts";

interface Replacing {
  title: string;
  /** What the page opened under this name, if it did. */
  opened: object | undefined;
  /** What the server has under it now. */
  stored: object | undefined;
}

/** Asks before a save replaces something that its user has not seen. */
export async function mayReplace({ title, opened, stored }: Replacing, t: typeof draftWords.en): Promise<boolean> {
  if (!stored || stringifyJson(stored) === stringifyJson(opened)) return true;
  return confirm({ title: t.replaceTitle(title), body: opened ? t.changedSince : t.existsAlready, verb: t.replace });
}
