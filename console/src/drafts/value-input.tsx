/** A field for any JSON value, which completes `${…}`. What reads as JSON is JSON, and everything else is text. */
import { type KeyboardEvent, type ReactNode, createContext, use, useEffect, useId, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { type Json, isJsonObject, parseJsonOrText, stringifyJson } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { Field } from "../ui/form.tsx";
import { draftWords } from "../words/drafts.ts";
import { type Bound, useTyped } from "./fields.tsx";

const SUGGESTIONS_SHOWN = 7;
const OPEN_REFERENCE = /\$\{([^{}$]*)$/;

/** What the fields inside may refer to, such as `weather.output`. */
export const References = createContext<readonly string[]>([]);

function print(value: Json | undefined): string {
  if (value === undefined) return "";
  return typeof value === "string" && parseJsonOrText(value) === value ? value : stringifyJson(value, 2);
}

/** Said only where it could surprise: of anything that is not text, and of text that looks like JSON. */
function kindOf(value: Json | undefined): keyof typeof draftWords.en.kinds | undefined {
  if (value === undefined) return undefined;
  if (typeof value === "string") return /^\s*[[{]/.test(value) ? "text" : undefined;
  return value === null || typeof value === "boolean" || Array.isArray(value) || isJsonObject(value)
    ? "json"
    : "number";
}

interface Props extends Bound {
  hidesLabel?: boolean;
  /** Emptying the field leaves an empty text, and not no value. */
  keepsKey?: boolean;
  takesFocus?: boolean;
}

export function Value({ of, keepsKey, takesFocus, placeholder, ...field }: Props): ReactNode {
  const t = useWords(draftWords);
  const references = use(References);
  const listId = useId();
  const input = useRef<HTMLTextAreaElement>(null);
  const [text, onType] = useTyped(of, print, (typed) => (typed || keepsKey ? parseJsonOrText(typed) : undefined));
  const [completing, setCompleting] = useState<{ caret: number; active: number }>();

  useEffect(() => {
    if (takesFocus) input.current?.focus();
  }, [takesFocus]);

  const head = text.slice(0, completing?.caret);
  const begun = completing && (text === "" ? "" : OPEN_REFERENCE.exec(head)?.[1]?.toLowerCase());
  const offered = references
    .filter((reference) => begun !== undefined && reference.toLowerCase().includes(begun))
    .slice(0, SUGGESTIONS_SHOWN);
  const active = completing && offered[completing.active];

  function accept(reference: string): void {
    const before = `${head.replace(OPEN_REFERENCE, "")}\${${reference}}`;
    flushSync(() => {
      onType(before + text.slice(head.length).replace(/^[\w.]*\}/, ""));
      setCompleting(undefined);
    });
    // A whole input or output is mostly wanted for one of its fields, so the caret stays inside.
    const caret = before.length - (/\.(?:in|out)put$/.test(reference) ? 1 : 0);
    input.current?.setSelectionRange(caret, caret);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!completing || offered.length === 0 || event.nativeEvent.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: offered.length - 1 }[event.key];
    if (step !== undefined) setCompleting({ ...completing, active: (completing.active + step) % offered.length });
    else if (event.key === "Enter" && active) accept(active);
    else if (event.key === "Escape") setCompleting(undefined);
    else return;
    event.preventDefault();
  }

  const kind = kindOf(of.value);
  return (
    <Field {...field} problem={of.problem}>
      {(control) => (
        <div className="value-input">
          <textarea
            ref={input}
            className="input mono"
            spellCheck={false}
            rows={text.split("\n").length}
            placeholder={placeholder}
            value={text}
            aria-autocomplete="list"
            aria-controls={active && listId}
            aria-activedescendant={active && `${listId}-${completing.active}`}
            onChange={({ target }) => {
              onType(target.value);
              setCompleting({ caret: target.selectionStart, active: 0 });
            }}
            onFocus={() => setCompleting(text === "" ? { caret: 0, active: 0 } : undefined)}
            onBlur={() => setCompleting(undefined)}
            onKeyDown={onKeyDown}
            {...control}
          />
          {kind && <span className="value-kind">{t.kinds[kind]}</span>}
          {active && (
            <div id={listId} className="completions" role="listbox" aria-label={t.references}>
              {offered.map((reference, index) => (
                <div
                  key={reference}
                  id={`${listId}-${index}`}
                  className="clip mono"
                  role="option"
                  aria-selected={reference === active}
                  onMouseDown={(event) => event.preventDefault()}
                  onClick={() => accept(reference)}
                >
                  {`\${${reference}}`}
                </div>
              ))}
            </div>
          )}
        </div>
      )}
    </Field>
  );
}
