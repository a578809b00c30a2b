import { type ReactNode, useState } from "react";
import { followArrowKey } from "../graph/arrow-keys.ts";
import { TypeIcon } from "../graph/task-types.tsx";
import { useJobs } from "../jobs/queries.ts";
import type { JsonObject } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Form, SearchBox } from "../ui/form.tsx";
import { NoMatches } from "../ui/states.tsx";
import { editorWords } from "../words/editor.ts";
import { graphWords } from "../words/graph.ts";
import { useTaskDefs } from "../workflows/queries.ts";
import { OLDER_TYPES, PALETTE, newTasks, taskFor, taskForJob } from "./new-tasks.ts";

const SHOWN = 60;

/** Finds a type of task, a job or a task definition, by typing. Enter takes the first. */
export function TaskPicker({
  onPick,
  onClose,
}: {
  onPick: (tasks: JsonObject[]) => void;
  onClose: () => void;
}): ReactNode {
  const t = useWords(editorWords);
  const { types } = useWords(graphWords);
  const taskDefs = useTaskDefs().data ?? [];
  const jobs = useJobs().data ?? [];
  const [search, setSearch] = useState("");
  const wanted = search.trim().toLowerCase();

  const offers = [
    ...[...Object.values(PALETTE).flat(), ...(wanted ? OLDER_TYPES : [])].map((type) => ({
      type,
      title: types[type],
      purpose: t.purposes[type],
      tasks: newTasks(type),
    })),
    ...jobs.map(({ name, description }) => ({
      type: "JOB",
      title: name,
      purpose: description ?? types.JOB,
      tasks: [taskForJob(name)],
    })),
    ...taskDefs.map((taskDef) => ({
      type: "SIMPLE",
      title: taskDef.name,
      purpose: taskDef.description ?? types.SIMPLE,
      tasks: [taskFor(taskDef)],
    })),
  ];
  const isExact = ({ title }: { title: string }): number => Number(title.toLowerCase() === wanted);
  const found = offers
    .filter(({ title, type }) => `${title} ${type}`.toLowerCase().includes(wanted))
    .sort((a, b) => isExact(b) - isExact(a))
    .slice(0, SHOWN);

  return (
    <Dialog wide title={t.addTask} onClose={onClose}>
      <Form onSubmit={() => found[0] && onPick(found[0].tasks)}>
        <SearchBox label={t.searchTasks} value={search} onChange={setSearch} />
        <div className="offers scrolls" onKeyDown={followArrowKey}>
          {found.map(({ type, title, purpose, tasks }, index) => (
            <button key={index} type="button" className="row" data-stop onClick={() => onPick(tasks)}>
              <TypeIcon type={type} />
              <span className="grow">
                <strong className="clip">{title}</strong>
                <small className="clip muted">{purpose}</small>
              </span>
            </button>
          ))}
          {found.length === 0 && <NoMatches />}
        </div>
      </Form>
    </Dialog>
  );
}
