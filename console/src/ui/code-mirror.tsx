import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { HighlightStyle, bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { Annotation, type ChangeSpec } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";

export interface CodeEditorProps {
  label: string;
  text: string;
  onChange: (text: string) => void;
  /** Takes all the room that it is given, and numbers its lines. */
  fill?: boolean;
  /** The page has an undo of its own, which covers this text. */
  sharesUndo?: boolean;
  /** Takes the focus when it appears, with the cursor in its first empty string. */
  takesFocus?: boolean;
  /** An offset in the text to scroll to. */
  reveal?: number;
}

const fromOutside = Annotation.define<boolean>();

const look = [
  EditorView.theme({
    "&": { flex: "1", minWidth: "0", fontSize: "12px" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.65", overflow: "auto", scrollbarWidth: "thin" },
    ".cm-content": { padding: "7px 0", caretColor: "var(--text)" },
    ".cm-line": { padding: "0 10px" },
    ".cm-gutters": { border: "0", paddingLeft: "6px", background: "var(--surface)", color: "var(--muted)" },
    "&.cm-focused .cm-matchingBracket": { background: "var(--hover)" },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.propertyName, color: "var(--accent)" },
      { tag: tags.string, color: "var(--green)" },
      { tag: [tags.number, tags.bool, tags.null], color: "var(--amber)" },
    ]),
  ),
];

/** Replaces only the part that differs, so that the cursor and the scroll position stay. */
function changeBetween(before: string, after: string): ChangeSpec {
  const shorter = Math.min(before.length, after.length);
  let from = 0;
  while (from < shorter && before[from] === after[from]) from++;
  let tail = 0;
  while (tail < shorter - from && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from, to: before.length - tail, insert: after.slice(from, after.length - tail) };
}

export default function CodeMirror({
  label,
  text,
  onChange,
  fill,
  sharesUndo,
  takesFocus,
  reveal,
}: CodeEditorProps): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const onEdit = useEffectEvent(onChange);
  const currentText = useEffectEvent(() => text);

  useLayoutEffect(() => {
    if (!host.current) return undefined;
    // In a shadow root CodeMirror uses constructed style sheets. Elsewhere it adds a <style>, which the policy refuses.
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: "open", delegatesFocus: true });
    const editor = new EditorView({
      root,
      parent: root,
      doc: currentText(),
      extensions: [
        [json(), look, bracketMatching(), closeBrackets(), indentOnInput()],
        fill ? lineNumbers() : EditorView.lineWrapping,
        sharesUndo ? [] : [history(), keymap.of(historyKeymap)],
        keymap.of([...closeBracketsKeymap, ...defaultKeymap]),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((change) => change.annotation(fromOutside)))
            onEdit(state.doc.toString());
        }),
      ],
    });
    // Otherwise the host would hand its focus to the scroller, where typing does nothing.
    editor.scrollDOM.removeAttribute("tabindex");
    view.current = editor;
    return () => editor.destroy();
  }, [label, fill, sharesUndo]);

  useEffect(() => {
    if (!takesFocus) return;
    view.current?.dispatch({ selection: { anchor: currentText().indexOf('""') + 1 } });
    view.current?.focus();
  }, [takesFocus]);

  useLayoutEffect(() => {
    const shown = view.current?.state.doc.toString() ?? text;
    if (shown !== text)
      view.current?.dispatch({ changes: changeBetween(shown, text), annotations: fromOutside.of(true) });
  }, [text]);

  useEffect(() => {
    if (reveal === undefined || view.current?.hasFocus) return;
    view.current?.dispatch({ effects: EditorView.scrollIntoView(reveal, { y: "start", yMargin: 24 }) });
  }, [reveal]);

  return <div ref={host} className={fill ? "code-editor fill" : "code-editor"} />;
}
