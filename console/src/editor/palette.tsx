import type { ReactNode } from "react";
import { TypeIcon } from "../graph/task-types.tsx";
import type { JsonObject } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { editorWords } from "../words/editor.ts";
import { graphWords } from "../words/graph.ts";
import { PALETTE, newTasks } from "./new-tasks.ts";

interface Props {
  onAdd: (tasks: JsonObject[]) => void;
  onDrag: (tasks: JsonObject[]) => void;
}

export function Palette({ onAdd, onDrag }: Props): ReactNode {
  const t = useWords(editorWords);
  const { types } = useWords(graphWords);
  return (
    <section className="palette scrolls" aria-label={t.palette}>
      {Object.entries(PALETTE).map(([group, members]) => (
        <div key={group}>
          <h2>{t.groups[group as keyof typeof PALETTE]}</h2>
          {members.map((type) => (
            <button
              key={type}
              type="button"
              className="row"
              title={t.purposes[type]}
              draggable
              onClick={() => onAdd(newTasks(type))}
              onDragStart={() => onDrag(newTasks(type))}
            >
              <TypeIcon type={type} />
              <span className="clip">{types[type]}</span>
            </button>
          ))}
        </div>
      ))}
    </section>
  );
}
