/** The palette and the graph: where tasks are added, moved and removed, by pointer or by keys. */
import { Plus } from "lucide-react";
import { type DragEvent, type KeyboardEvent, type ReactNode, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { Draft } from "../drafts/draft.ts";
import { centreOf, cheapest } from "../graph/arrow-keys.ts";
import type { Shape } from "../graph/layout.ts";
import type { Mark } from "../graph/marks.ts";
import { type Path, type Step, idOf, listIn, objectIn, textIn } from "../graph/outline.ts";
import { WorkflowGraph } from "../graph/workflow-graph.tsx";
import type { JsonObject } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { editorWords } from "../words/editor.ts";
import { type Check, describe } from "./checking.ts";
import { isNode } from "./dag-edits.ts";
import { type Edited, add, canMove, move, nextPlace, placeAfter, remove } from "./edits.ts";
import { Findings } from "./findings.tsx";
import { useLinking } from "./linking.tsx";
import { Palette } from "./palette.tsx";
import { stepsOf } from "./references.ts";
import { TaskPicker } from "./task-picker.tsx";

type Dragged = { tasks: JsonObject[] } | { path: Path };

interface Props {
  draft: Draft;
  step: Step | undefined;
  check: Check;
  /** Takes the focus to the settings of what is selected. */
  onConfigure: () => void;
}

function pathIn(element: EventTarget | undefined, key: "step" | "place" | "port"): Path | undefined {
  const id = element instanceof Element ? element.closest<HTMLElement>(`[data-${key}]`)?.dataset[key] : undefined;
  return id === undefined ? undefined : (JSON.parse(id) as Path);
}

export function Canvas({ draft, step, check, onConfigure }: Props): ReactNode {
  const t = useWords(editorWords);
  const root = useRef<HTMLDivElement>(null);
  const [dragged, setDragged] = useState<Dragged>();
  const [target, setTarget] = useState<string>();
  const [picking, setPicking] = useState<Path>();
  const isEmpty = listIn(draft.value.tasks).length === 0;
  const isDag = draft.value.dag === true;
  const linking = useLinking(draft);

  /** Leaves the focus on the selected task, or else at the place that a task has left. */
  function edit(change: (definition: JsonObject) => Edited, left: Path = []): void {
    flushSync(() => {
      setPicking(undefined);
      setDragged(undefined);
      draft.change(change);
    });
    const find = (selector: string): HTMLElement | null | undefined => root.current?.querySelector(selector);
    const place = `[data-place=${CSS.escape(idOf(left))}]`;
    (find("[data-step][aria-pressed=true]") ?? find(place) ?? find(".graph-scroller"))?.focus({ preventScroll: true });
  }

  function onKeyDown(event: KeyboardEvent): void {
    const path = pathIn(event.target, "step");
    if (event.key === "Escape") return linking.isOn ? linking.end() : draft.select(undefined);
    if (!path || linking.isOn) return;
    const direction = event.altKey ? ({ ArrowUp: -1, ArrowDown: 1 } as const)[event.key] : undefined;
    const place = direction && nextPlace(draft.value, path, direction);
    if (place) edit((definition) => move(definition, path, place));
    else if (event.key === "Delete" || event.key === "Backspace") edit((definition) => remove(definition, path), path);
    else if (event.key === "Enter") configure(path);
    else return;
    event.preventDefault();
  }

  function configure(path: Path | undefined): void {
    flushSync(() => draft.select(path));
    onConfigure();
  }

  /** A drop anywhere on the graph goes to the nearest place, so nobody has to aim. */
  function nearestPlace(event: DragEvent): HTMLElement | undefined {
    return cheapest(event.currentTarget.querySelectorAll<HTMLElement>("[data-place]"), (place) => {
      const { x, y } = centreOf(place);
      return Math.hypot(x - event.clientX, y - event.clientY);
    });
  }

  function onDragOver(event: DragEvent): void {
    if (linking.isOn) linking.follow(event);
    else if (dragged) setTarget(nearestPlace(event)?.dataset.place);
    else return;
    event.preventDefault();
  }

  function onDragStart(event: DragEvent): void {
    const path = pathIn(event.target, "step") ?? pathIn(event.target, "port");
    if (path && isNode(draft.value, path)) linking.begin(path, event);
    else if (path) setDragged({ path });
  }

  function onDrop(event: DragEvent): void {
    if (linking.isOn) {
      event.preventDefault();
      return linking.end(pathIn(event.target, "step"));
    }
    const place = pathIn(nearestPlace(event), "place");
    if (!dragged || !place) return;
    event.preventDefault();
    if ("tasks" in dragged) edit((definition) => add(definition, place, dragged.tasks));
    else if (isOpen(place)) edit((definition) => move(definition, dragged.path, place));
  }

  const isOpen = (place: Path): boolean => !dragged || "tasks" in dragged || canMove(draft.value, dragged.path, place);

  function slot(shape: Shape): ReactNode {
    if (shape.kind !== "slot") return linking.control(shape);
    const id = idOf(shape.path);
    const before = isNode(draft.value, shape.path) && listIn(draft.value.tasks)[Number(shape.path[1]) - 1];
    const label = before ? t.addAfter(textIn(objectIn(before).taskReferenceName)) : t.addHere;
    return (
      <button
        key={`+${id}`}
        type="button"
        className="graph-slot"
        data-stop
        data-place={id}
        data-drop={dragged && isOpen(shape.path) ? (id === target ? "target" : "open") : undefined}
        tabIndex={isEmpty ? 0 : -1}
        aria-label={label}
        title={label}
        style={{ left: shape.x, top: shape.y }}
        onClick={() => setPicking(shape.path)}
      >
        <Plus />
      </button>
    );
  }

  function markOf({ id, ref }: Step): Mark {
    const own = check.findings.filter((finding) => finding.ref === ref);
    return {
      selected: id === step?.id,
      problems: own.filter(({ isWarning }) => !isWarning).map(describe),
      warnings: own.filter(({ isWarning }) => isWarning).map(describe),
    };
  }

  return (
    <div
      className="canvas"
      inert={draft.flaw !== undefined}
      onDragStart={({ dataTransfer }) => dataTransfer.setData("application/x-downbeat-task", "task")}
      onDragEnd={() => {
        setDragged(undefined);
        linking.end();
      }}
    >
      <Palette
        onAdd={(tasks) =>
          edit((definition) =>
            add(definition, isDag && !step ? ["tasks", 0] : placeAfter(definition, step?.path), tasks),
          )
        }
        onDrag={(tasks) => setDragged({ tasks })}
      />
      <div
        ref={root}
        className="pane"
        onKeyDown={onKeyDown}
        data-linking={linking.isOn}
        onDragStart={onDragStart}
        onDragOver={onDragOver}
        onDragLeave={() => setTarget(undefined)}
        onDrop={onDrop}
      >
        <WorkflowGraph
          tasks={draft.value.tasks}
          isDag={isDag}
          markOf={markOf}
          onSelect={({ path }) => (linking.isOn ? linking.end(path) : draft.select(path))}
          editing={slot}
        />
        {isDag && linking.overlay}
        {isEmpty ? (
          <p className="canvas-hint muted">{t.emptyHint}</p>
        ) : (
          <Findings
            check={check}
            onChoose={(ref) => configure(stepsOf(draft.value).findLast((other) => other.ref === ref)?.path)}
          />
        )}
      </div>
      {picking && (
        <TaskPicker
          onPick={(tasks) => edit((definition) => add(definition, picking, tasks))}
          onClose={() => setPicking(undefined)}
        />
      )}
    </div>
  );
}
