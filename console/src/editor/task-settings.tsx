import { ArrowDown, ArrowUp, CopyPlus, Trash2, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Binding } from "../drafts/binding.ts";
import type { Draft } from "../drafts/draft.ts";
import { Count, Flag, Lines, Text } from "../drafts/fields.tsx";
import { NameInput } from "../drafts/name-input.tsx";
import type { Path, Step } from "../graph/outline.ts";
import { TypeIcon, typeName } from "../graph/task-types.tsx";
import { useJobNames } from "../jobs/queries.ts";
import { useWords } from "../shell/preferences.ts";
import { IconButton } from "../ui/button.tsx";
import { Disclosure } from "../ui/form.tsx";
import { editorWords } from "../words/editor.ts";
import { graphWords } from "../words/graph.ts";
import { settingWords } from "../words/settings.ts";
import { uiWords } from "../words/ui.ts";
import { useTaskDefs } from "../workflows/queries.ts";
import { isNode } from "./dag-edits.ts";
import { Dependencies } from "./dag-settings.tsx";
import { duplicate, move, nextPlace, remove, rename } from "./edits.ts";
import { PALETTE } from "./new-tasks.ts";
import { OperatorSettings } from "./operator-settings.tsx";
import { stepsOf } from "./references.ts";

/** These only steer the flow, so they are neither retried nor delayed. */
const STEERING: readonly string[] = [...PALETTE.flow, "DECISION"];

interface Props {
  draft: Draft;
  step: Step;
  task: Binding;
}

export function TaskHead({ draft, step: { type, path } }: Omit<Props, "task">): ReactNode {
  const t = useWords(editorWords);
  const types = useWords(graphWords);
  const moving = (place: Path | undefined): { disabled: boolean; onClick?: () => void } => ({
    disabled: !place,
    onClick: place && (() => draft.change((definition) => move(definition, path, place))),
  });
  return (
    <>
      <TypeIcon type={type} />
      <h2 className="grow clip">{typeName(type, types)}</h2>
      <div className="tools">
        <IconButton small icon={ArrowUp} label={t.moveUp} {...moving(nextPlace(draft.value, path, -1))} />
        <IconButton small icon={ArrowDown} label={t.moveDown} {...moving(nextPlace(draft.value, path, 1))} />
        <IconButton
          small
          icon={CopyPlus}
          label={t.duplicate}
          onClick={() => draft.change((all) => duplicate(all, path))}
        />
        <IconButton small icon={Trash2} label={t.removeTask} onClick={() => draft.change((all) => remove(all, path))} />
        <IconButton small icon={X} label={t.backToWorkflow} onClick={() => draft.select(undefined)} />
      </div>
    </>
  );
}

export function TaskSettings({ draft, step, task }: Props): ReactNode {
  const t = useWords(settingWords);
  const ui = useWords(uiWords);
  const taskNames = useTaskDefs().data?.map(({ name }) => name) ?? [];
  const jobNames = useJobNames();
  const isForWorkers = step.type === "SIMPLE";
  const isJob = step.type === "JOB";
  return (
    <>
      {isForWorkers && <Text of={task.at("name")} {...t.taskName} suggestions={taskNames} />}
      {isJob && <Text of={task.at("name")} {...t.job} suggestions={jobNames} />}
      <NameInput
        {...t.reference}
        problem={task.at("taskReferenceName").problem}
        name={step.ref}
        taken={["workflow", ...stepsOf(draft.value).map(({ ref }) => ref)]}
        onName={(ref) => draft.change((definition) => rename(definition, step, ref))}
      />
      {isNode(draft.value, step.path) && <Dependencies {...{ draft, step, task }} />}
      <OperatorSettings {...{ draft, step, task, taskNames }} />
      <Disclosure label={ui.moreOptions}>
        {!isForWorkers && !isJob && <Text of={task.at("name")} {...t.definitionName} suggestions={taskNames} />}
        <Lines of={task.at("description")} label={ui.description} />
        {!STEERING.includes(step.type) && (
          <>
            <Count of={task.at("retryCount")} {...t.retries} />
            <Count of={task.at("startDelay")} {...t.startDelay} />
          </>
        )}
        {step.type !== "TERMINATE" && <Flag of={task.at("optional")} {...t.optional} />}
        {(step.type === "HTTP" || step.type === "EVENT") && <Flag of={task.at("asyncComplete")} {...t.asyncComplete} />}
      </Disclosure>
    </>
  );
}
