/** The settings that shape a DAG: whether a workflow is one, what a node waits for, and a decision's cases. */
import { X } from "lucide-react";
import type { ReactNode } from "react";
import type { Binding } from "../drafts/binding.ts";
import type { Draft } from "../drafts/draft.ts";
import { Choice, Lines } from "../drafts/fields.tsx";
import { withValue } from "../drafts/json-paths.ts";
import { NameAdder, NameInput } from "../drafts/name-input.tsx";
import { Group } from "../drafts/pairs.tsx";
import { casesOf, wantsOf } from "../graph/dag.ts";
import { wantInWords } from "../graph/edges.tsx";
import { type Step, listIn } from "../graph/outline.ts";
import type { TaskDependency } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { IconButton } from "../ui/button.tsx";
import { CheckField, Select } from "../ui/form.tsx";
import { dagWords } from "../words/dag.ts";
import { draftWords } from "../words/drafts.ts";
import { graphWords } from "../words/graph.ts";
import { asDag, asSequence, dagIn, withCaseRenamed, withWants } from "./dag-edits.ts";
import { useConnect } from "./linking.tsx";

interface Props {
  draft: Draft;
  step: Step;
  task: Binding;
}

export function DagFlag({ draft }: Pick<Props, "draft">): ReactNode {
  return (
    <CheckField
      {...useWords(dagWords).isDag}
      value={draft.value.dag === true}
      onChange={(isOn) => draft.change((definition) => ({ value: (isOn ? asDag : asSequence)(definition) }))}
    />
  );
}

const keyOf = (want: Omit<TaskDependency, "task">): string => (want.case === undefined ? want.on : `=${want.case}`);

export function Dependencies({ draft, step, task }: Props): ReactNode {
  const t = useWords(dagWords);
  const words = useWords(graphWords);
  const { remove } = useWords(draftWords);
  const connect = useConnect(draft);
  const dag = dagIn(draft.value);
  // A JOIN is one node with its fork, which has the edges.
  if (dag.nodeAround(step)?.first.id !== step.id) return null;

  const wants = wantsOf(step);
  const set = (changed: TaskDependency[]): void =>
    draft.change((definition) => ({ value: withWants(definition, step, changed) }));
  const others = dag.nodes.filter(({ first }) => first.id !== step.id).map(({ last }) => last);

  function row(want: TaskDependency, index: number): ReactNode {
    const upstream = dag.nodes[dag.indexOf(want.task) ?? -1]?.first;
    const choices: TaskDependency[] = [
      ...(upstream ? casesOf(upstream) : []).map((key) => ({ task: want.task, on: "SUCCESS" as const, case: key })),
      ...(["SUCCESS", "END", "FAILURE"] as const).map((on) => ({ task: want.task, on })),
    ];
    return (
      <div key={index} className="want-row">
        <code className="clip" title={want.task}>
          {want.task}
        </code>
        <Select
          className="input"
          aria-label={t.when(want.task)}
          options={choices.map((choice) => ({ value: keyOf(choice), label: wantInWords(choice, words) }))}
          value={keyOf(want)}
          onChange={(key) => set(wants.with(index, choices.find((choice) => keyOf(choice) === key) ?? want))}
        />
        <IconButton small icon={X} label={remove(want.task)} onClick={() => set(wants.toSpliced(index, 1))} />
      </div>
    );
  }

  return (
    <Group {...t.dependsOn} problem={task.at("dependsOn").problem}>
      {wants.map(row)}
      <div className="adder">
        <Select
          className="input"
          aria-label={t.addDependency}
          options={[{ value: "", label: t.addDependency }, ...others.map(({ id, ref }) => ({ value: id, label: ref }))]}
          value=""
          onChange={(id) => connect(others.find((other) => other.id === id)?.path ?? [], step.path)}
        />
      </div>
    </Group>
  );
}

export function Conditions({ draft, step, task }: Props): ReactNode {
  const t = useWords(dagWords);
  const { nameOf, remove } = useWords(draftWords);
  const of = task.at("conditions");
  const taken = casesOf(step);
  const isSpel = (task.at("evaluatorType").value ?? "spel") === "spel";

  function row(key: string, index: number): ReactNode {
    const path = [...step.path, "conditions", index];
    const rename = (name: string): void =>
      draft.change((all) => ({ value: withCaseRenamed(withValue(all, [...path, "case"], name), step, key, name) }));
    // Its edges stay, for the server to point at: without them, what followed the case would run every time.
    const drop = (): void => draft.change((all) => ({ value: withValue(all, path, undefined) }));
    return (
      <div key={index} className="condition-row">
        <NameInput hidesLabel label={nameOf(key)} name={key} taken={taken} onName={rename} />
        <IconButton small icon={X} label={remove(key)} onClick={drop} />
        <Lines
          mono
          of={of.at(index, "expression")}
          label={t.holdsIf(key)}
          placeholder={isSpel ? "#taskResult.code == 200" : "$.taskResult.code === 200"}
        />
      </div>
    );
  }

  return (
    <>
      <Choice of={task.at("evaluatorType")} {...t.language} usually="spel" />
      <Group label={t.conditions.label} hint={draft.value.dag === true ? t.conditions.hint : t.needsDag}>
        {taken.slice(0, -1).map(row)}
        <NameAdder
          group={t.conditions.label}
          taken={taken}
          onName={(name) => of.at(listIn(of.value).length).set({ case: name, expression: "" })}
        />
      </Group>
    </>
  );
}
