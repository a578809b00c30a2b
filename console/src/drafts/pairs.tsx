import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { objectIn } from "../graph/outline.ts";
import { isJsonObject, toText } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { IconButton } from "../ui/button.tsx";
import { Field } from "../ui/form.tsx";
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

function TextValue({ of, label, takesFocus }: Bound & { takesFocus: boolean }): ReactNode {
  return (
    <Field hidesLabel label={label} problem={of.problem}>
      {(control) => (
        <input
          className="input mono"
          autoComplete="off"
          spellCheck={false}
          autoFocus={takesFocus}
          value={toText(of.value ?? "")}
          onChange={({ target }) => of.type(target.value)}
          {...control}
        />
      )}
    </Field>
  );
}

interface PairsProps extends Bound {
  /** These keys have fields of their own. */
  except?: readonly string[];
  /** Its values are text, even those that would read as JSON. */
  isText?: boolean;
}

/** An object as rows of a name and a value. */
export function Pairs({ of, except = [], isText, ...field }: PairsProps): ReactNode {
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
            {isText ? (
              <TextValue label={t.valueFor(key)} of={of.at(key)} takesFocus={key === added} />
            ) : (
              <Value hidesLabel keepsKey label={t.valueFor(key)} of={of.at(key)} takesFocus={key === added} />
            )}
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
