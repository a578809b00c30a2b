/** Drawing a DAG's edges: by a drag from one node to another, or by pressing a node's port and then the other node. */
import { type DragEvent, type KeyboardEvent, type ReactNode, useState } from "react";
import type { Draft } from "../drafts/draft.ts";
import { centreOf } from "../graph/arrow-keys.ts";
import { wantsOf } from "../graph/dag.ts";
import { edgeLabel } from "../graph/edges.tsx";
import type { Point } from "../graph/layers.ts";
import type { Shape } from "../graph/layout.ts";
import type { Path } from "../graph/outline.ts";
import { useWords } from "../shell/preferences.ts";
import { toastFailure } from "../ui/toasts.tsx";
import { dagWords } from "../words/dag.ts";
import { graphWords } from "../words/graph.ts";
import { cycleBy, dagIn, newWant, withWants } from "./dag-edits.ts";

/** Makes the node around one task wait for the node around another, or says why it cannot. */
export function useConnect(draft: Draft): (from: Path, to: Path) => void {
  const t = useWords(dagWords);
  return (from, to) => {
    const dag = dagIn(draft.latest().value);
    const [upstream, downstream] = [from, to].map((path) => dag.nodeAround({ path }));
    if (!upstream || !downstream || upstream === downstream) return;
    const cycle = cycleBy(dag, upstream, downstream);
    if (cycle) return toastFailure(t.cycle(cycle.join(" → ")));

    const { first } = downstream;
    const want = newWant(dag, upstream);
    const wants = wantsOf(first);
    const isThere = wants.some((one) => dag.indexOf(one.task) === dag.indexOf(want.task) && one.case === want.case);
    if (isThere) draft.select(first.path);
    else
      draft.change((definition) => ({ value: withWants(definition, first, [...wants, want]), selected: first.path }));
  };
}

interface Linking {
  /** Whether an edge has been begun. */
  isOn: boolean;
  begin: (path: Path, event: DragEvent) => void;
  follow: (event: DragEvent) => void;
  /** Without a task: gives it up. */
  end: (path?: Path) => void;
  /** The control for a port or an edge. */
  control: (shape: Shape) => ReactNode;
  /** The line that follows the pointer, or what to do next. */
  overlay: ReactNode;
}

export function useLinking(draft: Draft): Linking {
  const t = useWords(dagWords);
  const words = useWords(graphWords);
  const connect = useConnect(draft);
  const [begun, setBegun] = useState<{ path: Path; ref?: string; at?: Point }>();
  const [pointer, setPointer] = useState<Point>();

  function end(path?: Path): void {
    if (begun && path) connect(begun.path, path);
    setBegun(undefined);
    setPointer(undefined);
  }

  function control(shape: Shape): ReactNode {
    const style = { left: shape.x, top: shape.y };
    if (shape.kind === "port") {
      const { id, path, ref } = shape.node.first;
      const isBegun = begun?.ref === ref;
      return (
        <button
          key={`>${id}`}
          type="button"
          className="graph-port"
          data-stop
          data-port={id}
          draggable
          tabIndex={-1}
          aria-label={t.drawFrom(ref)}
          aria-pressed={isBegun}
          title={t.drawFrom(ref)}
          style={style}
          onClick={() => setBegun(isBegun ? undefined : { path, ref })}
        />
      );
    }
    if (shape.kind !== "edge") return null;
    const { upstream, downstream, wants } = shape.edge;
    const { first } = downstream;
    const label = edgeLabel(wants, words);
    const name = [t.edge(upstream.first.ref, first.ref), label].filter(Boolean).join(": ");

    function onKeyDown({ key, currentTarget }: KeyboardEvent): void {
      if (key !== "Delete" && key !== "Backspace") return;
      currentTarget.closest<HTMLElement>(".graph-scroller")?.focus({ preventScroll: true });
      const kept = wantsOf(first).filter(({ task }) => !wants.some((want) => want.task === task));
      draft.change((definition) => ({ value: withWants(definition, first, kept) }));
    }
    return (
      <button
        key={`${upstream.first.id}>${first.id}`}
        type="button"
        className="graph-edge clip"
        data-stop
        data-on={shape.on}
        tabIndex={-1}
        aria-label={name}
        title={name}
        style={style}
        onClick={() => draft.select(first.path)}
        onKeyDown={onKeyDown}
      >
        {label}
      </button>
    );
  }

  return {
    isOn: begun !== undefined,
    begin: (path, { target }) => setBegun({ path, at: centreOf(target as Element) }),
    follow: ({ clientX: x, clientY: y }) => setPointer({ x, y }),
    end,
    control,
    overlay: (
      <>
        <p className="linking-hint" role="status">
          {begun?.ref !== undefined && t.chooseDownstream(begun.ref)}
        </p>
        {begun?.at && pointer && (
          <svg className="linking-line" aria-hidden>
            <line x1={begun.at.x} y1={begun.at.y} x2={pointer.x} y2={pointer.y} />
          </svg>
        )}
      </>
    ),
  };
}
