import { type ReactNode, Suspense, lazy, useState } from "react";
import { type JsonObject, isJsonObject, parseJson, stringifyJson } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { uiWords } from "../words/ui.ts";
import type { CodeEditorProps } from "./code-mirror.tsx";
import { Field, type Labelled } from "./form.tsx";

const CodeMirror = lazy(() => import("./code-mirror.tsx"));

/** Edits JSON as text. The editor's code is loaded when one is first shown. */
export function JsonEditor(props: CodeEditorProps): ReactNode {
  return (
    <Suspense fallback={<div className={props.fill ? "code-editor fill" : "code-editor"} aria-busy />}>
      <CodeMirror {...props} />
    </Suspense>
  );
}

/** The object in a text, or a sentence that says why there is none. No text is an empty object. */
export function readObject(text: string, t: typeof uiWords.en): JsonObject | string {
  try {
    const value = parseJson(text.trim() ? text : "{}");
    return isJsonObject(value) ? value : t.notObject;
  } catch (error) {
    return t.notJson((error as SyntaxError).message);
  }
}

interface JsonFieldProps extends Labelled {
  value: JsonObject;
  /** Called only with a valid object. While the text is not one, the field says so and its `Form` is not sent. */
  onChange: (value: JsonObject) => void;
  takesFocus?: boolean;
}

export function JsonField({ value, onChange, takesFocus, problem, ...field }: JsonFieldProps): ReactNode {
  const t = useWords(uiWords);
  const printed = stringifyJson(value, 2);
  // What was typed stays as it was typed, for as long as the value is the one that it led to.
  const [typed, setTyped] = useState<{ text: string; printed: string; flaw?: string }>();
  const draft = typed?.printed === printed ? typed : undefined;

  function onType(text: string): void {
    const read = readObject(text, t);
    if (typeof read === "string") return setTyped({ text, printed, flaw: read });
    setTyped({ text, printed: stringifyJson(read, 2) });
    onChange(read);
  }

  return (
    <Field {...field} problem={draft?.flaw ?? problem} unreadable={Boolean(draft?.flaw)}>
      {() => <JsonEditor label={field.label} text={draft?.text ?? printed} onChange={onType} takesFocus={takesFocus} />}
    </Field>
  );
}
