import { type KeyboardEvent, type ReactNode, useState } from "react";
import { useWords } from "../shell/preferences.ts";
import { Field } from "../ui/form.tsx";
import { draftWords } from "../words/drafts.ts";

interface Props {
  label: string;
  hidesLabel?: boolean;
  hint?: string;
  problem?: string;
  placeholder?: string;
  name: string;
  taken: readonly string[];
  onName: (name: string, isByKey: boolean) => void;
}

/** A name takes effect on Enter or on leaving it: half of one could be another thing's, and would merge the two. */
export function NameInput({ name, taken, onName, placeholder, problem, ...field }: Props): ReactNode {
  const t = useWords(draftWords);
  const [typed, setTyped] = useState<string>();
  const wanted = typed?.trim() || name;
  const clash = wanted !== name && taken.includes(wanted) ? t.nameTaken(wanted) : undefined;

  function commit(isByKey: boolean): void {
    if (clash) return;
    setTyped(undefined);
    if (wanted !== name) onName(wanted, isByKey);
  }

  function onKeyDown(event: KeyboardEvent): void {
    // An input method ends a word with Enter.
    if (typed === undefined || event.nativeEvent.isComposing) return;
    if (event.key === "Enter" || (event.key === "Tab" && name === "" && wanted !== "")) {
      event.preventDefault();
      commit(true);
    } else if (event.key === "Escape" || (event.key === "z" && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      setTyped(undefined);
    }
  }

  return (
    <Field {...field} problem={clash ?? problem} unreadable={Boolean(clash)}>
      {(control) => (
        <input
          className="input mono"
          autoComplete="off"
          spellCheck={false}
          placeholder={placeholder}
          value={typed ?? name}
          onChange={(event) => setTyped(event.target.value)}
          onBlur={() => commit(false)}
          onKeyDown={onKeyDown}
          {...control}
        />
      )}
    </Field>
  );
}

/** The last row of a group, where typing a name adds another. */
export function NameAdder({ group, ...input }: Pick<Props, "taken" | "onName"> & { group: string }): ReactNode {
  const t = useWords(draftWords);
  return (
    <div className="adder">
      <NameInput hidesLabel label={t.addTo(group)} placeholder={t.addName} name="" {...input} />
    </div>
  );
}
