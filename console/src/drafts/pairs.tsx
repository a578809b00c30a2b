import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { objectIn } from "../graph/outline.ts";
import { isJsonObject } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { IconButton } from "../ui/button.tsx";
import { draftWords } from "../words/drafts.ts";
import type { Bound } from "./fields.tsx";
import { withKeyRenamed } from "./json-paths.ts";
import { NameAdder, NameInput } from "./name-input.tsx";
import { Value } from "./value-input.tsx";

export function Group({
  label,
  hint,
  problem,
  children,
}: Pick<Bound, "label" | "hint"> & { problem?: string; children: ReactNode }): ReactNode {
  return (
    <div className="field" role="group" aria-label={label}>
      <div className="field-label">{label}</div>
      {children}
      {(problem || hint) && <div className={problem ? "field-problem" : "field-hint"}>{problem || hint}</div>}
    </div>
  );
}

/** An object as rows of a name and a value. The keys in `except` have fields of their own. */
export function Pairs({ of, except = [], ...field }: Bound & { except?: readonly string[] }): ReactNode {
  const t = useWords(draftWords);
  const [added, setAdded] = useState<string>();
  // One expression may stand for the whole object.
  if (of.value != null && !isJsonObject(of.value)) return <Value of={of} {...field} />;

  const object = objectIn(of.value);
  const keys = Object.keys(object);
  return (
    <Group {...field}>
      {keys
        .filter((key) => !except.includes(key))
        .map((key, index) => (
          <div key={index} className="pair">
            <NameInput
              hidesLabel
              label={t.nameOf(key)}
              name={key}
              taken={keys}
              onName={(name) => of.set(withKeyRenamed(object, key, name))}
            />
            <Value hidesLabel keepsKey label={t.valueFor(key)} of={of.at(key)} takesFocus={key === added} />
            <IconButton small icon={X} label={t.remove(key)} onClick={() => of.at(key).set(undefined)} />
          </div>
        ))}
      <NameAdder
        group={field.label}
        taken={keys}
        onName={(name, isByKey) => {
          of.at(name).set("");
          setAdded(isByKey ? name : undefined);
        }}
      />
    </Group>
  );
}
