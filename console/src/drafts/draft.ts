/** A definition that is being edited, in a form and as text at once, with one undo for both. */
import { useMemo, useState } from "react";
import type { Path } from "../graph/outline.ts";
import { type JsonObject, stringifyJson } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { createStore, useStore } from "../shell/store.ts";
import { readObject } from "../ui/json-editor.tsx";
import { uiWords } from "../words/ui.ts";

const STEPS_KEPT = 200;
/** Changes to one field that follow each other this closely are undone together. */
const TYPING_PAUSE_MS = 1500;

export interface Snapshot {
  /** While the text has a flaw, the last value that it had. */
  value: JsonObject;
  selected?: Path;
  /** The JSON as it was typed, until the form changes the value. */
  typed?: string;
  flaw?: string;
}

interface History {
  past: Snapshot[];
  now: Snapshot;
  future: Snapshot[];
  typing?: { field: string; at: number };
}

export interface Draft extends Snapshot {
  text: string;
  isChanged: boolean;
  /** Includes a change that has not been rendered yet. */
  latest: () => Snapshot;
  /** `field` names what is being typed in. */
  change: (edit: (value: JsonObject) => Pick<Snapshot, "value" | "selected">, field?: string) => void;
  type: (text: string) => void;
  select: (path: Path | undefined) => void;
  undo?: () => void;
  redo?: () => void;
}

export function useDraft(initial: () => Snapshot): Draft {
  const ui = useWords(uiWords);
  const [store] = useState(() => createStore<History>({ past: [], now: initial(), future: [] }));
  const { past, now, future } = useStore(store);
  const printed = useMemo(() => stringifyJson(now.value, 2), [now.value]);
  const [opened] = useState(printed);
  const latest = (): Snapshot => store.get().now;

  function record(next: Snapshot, field?: string): void {
    const { past: earlier, now: last, typing } = store.get();
    const at = Date.now();
    const goesOn = typing && typing.field === field && at - typing.at < TYPING_PAUSE_MS;
    store.set({
      past: goesOn ? earlier : [...earlier, last].slice(-STEPS_KEPT),
      now: { selected: last.selected, ...next },
      future: [],
      typing: field === undefined ? undefined : { field, at },
    });
  }

  function type(typed: string): void {
    const read = readObject(typed, ui);
    record(typeof read === "string" ? { value: latest().value, typed, flaw: read } : { value: read, typed }, "text");
  }

  const [before, after] = [past.at(-1), future[0]];
  return {
    ...now,
    text: now.typed ?? printed,
    isChanged: printed !== opened || now.flaw !== undefined,
    latest,
    change: (edit, field) => record(edit(latest().value), field),
    type,
    select: (selected) => store.set({ ...store.get(), now: { ...latest(), selected } }),
    undo: before && (() => store.set({ past: past.slice(0, -1), now: before, future: [now, ...future] })),
    redo: after && (() => store.set({ past: [...past, now], now: after, future: future.slice(1) })),
  };
}
