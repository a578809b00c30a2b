import { ChevronDown, CircleAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useWords } from "../shell/preferences.ts";
import { STATUS_LOOKS } from "../ui/badge.tsx";
import { graphWords } from "../words/graph.ts";
import { uiWords } from "../words/ui.ts";
import { NODE, type Shape } from "./layout.ts";
import { everyStep } from "./outline.ts";
import { TypeIcon, typeName } from "./task-types.tsx";

interface Props {
  shape: Extract<Shape, { kind: "task" }>;
  draggable?: boolean;
  onSelect: () => void;
  onFold: () => void;
}

export function TaskNode({ shape: { x, y, step, mark, isFolded }, draggable, onSelect, onFold }: Props): ReactNode {
  const t = useWords(graphWords);
  const { statuses } = useWords(uiWords);
  const { selected, status, note, problems = [], warnings = [] } = mark;
  const sign = status
    ? { ...STATUS_LOOKS[status], text: statuses[status] }
    : problems.length > 0
      ? { tone: "red", icon: CircleAlert, text: t.problems(problems.length) }
      : warnings.length > 0
        ? { tone: "amber", icon: TriangleAlert, text: t.problems(warnings.length) }
        : undefined;
  const kind =
    (step.type === "SIMPLE" || step.type === "JOB") && step.name && step.name !== step.ref
      ? step.name
      : typeName(step.type, t);
  const detail = problems[0] ?? note ?? (isFolded ? t.tasksInside(everyStep(step.branches).length) : kind);

  return (
    <div
      className="graph-node"
      data-tone={sign?.tone}
      data-status={status}
      data-folded={isFolded}
      style={{ left: x, top: y, ...NODE }}
    >
      <button
        type="button"
        className="graph-task"
        data-stop
        data-step={step.id}
        tabIndex={selected ? 0 : -1}
        draggable={draggable}
        aria-pressed={Boolean(selected)}
        title={[step.ref, ...(note ? [note] : []), ...problems, ...warnings].join("\n")}
        onClick={onSelect}
      >
        <TypeIcon type={step.type} />
        <span className="grow">
          <strong className="clip">{step.ref || "?"}</strong>
          <small className="clip">{detail}</small>
        </span>
        {sign && <span className="unseen">{sign.text}</span>}
        {sign && <sign.icon className={status === "IN_PROGRESS" ? "graph-sign spin" : "graph-sign"} />}
      </button>
      {step.branches.length > 0 && (
        <button
          type="button"
          className="graph-fold"
          tabIndex={selected ? 0 : -1}
          aria-label={t.fold(step.ref)}
          aria-expanded={!isFolded}
          onClick={onFold}
        >
          <ChevronDown />
        </button>
      )}
    </div>
  );
}
