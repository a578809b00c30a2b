import { useQueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../api.ts";
import { objectIn } from "../graph/outline.ts";
import type { StartInput } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { NumberField, SelectField } from "../ui/form.tsx";
import { JsonField } from "../ui/json-editor.tsx";
import { toastFailure } from "../ui/toasts.tsx";
import { scheduleFormWords } from "../words/schedule-form.ts";
import { workflowWords } from "../words/workflows.ts";
import { useWorkflowNames } from "../workflows/queries.ts";
import { sampleInput } from "../workflows/sample-input.ts";

interface Props {
  value: StartInput;
  /** Offered after the workflows. */
  jobs?: readonly string[];
  onChange: (change: (before: StartInput) => StartInput) => void;
}

const isBlank = ({ input = {} }: StartInput): boolean => Object.values(input).every((value) => value === "");

/** What a trigger starts. The request's other fields are kept as they are. */
export function StartFields({ value, jobs = [], onChange }: Props): ReactNode {
  const t = useWords(scheduleFormWords);
  const w = useWords(workflowWords);
  const queries = useQueryClient();
  const names = [...useWorkflowNames(), ...jobs].map((name) => ({ value: name, label: name }));
  const set = (change: Partial<StartInput>): void => onChange((before) => ({ ...before, ...change }));

  async function choose(name: string): Promise<void> {
    set({ name, version: undefined, workflowDef: undefined });
    if (!name || jobs.includes(name)) return;
    const workflow = await queries.fetchQuery({
      queryKey: ["workflow", name, undefined],
      queryFn: () => api().workflows.get(name),
    });
    onChange((before) =>
      before.name === name && isBlank(before) ? { ...before, input: sampleInput(workflow) } : before,
    );
  }

  return (
    <>
      <div className="columns">
        <SelectField
          required
          label={jobs.length > 0 ? t.workflowOrJob : t.workflow}
          options={[{ value: "", label: t.chooseWorkflow }, ...names]}
          value={value.name}
          onChange={(name) => void choose(name).catch((error: Error) => toastFailure(error.message))}
        />
        {!jobs.includes(value.name) && (
          <NumberField
            label={w.version}
            placeholder={w.latest}
            min={1}
            value={value.version || undefined}
            onChange={(version) => set({ version })}
          />
        )}
      </div>
      <JsonField label={w.input} value={objectIn(value.input)} onChange={(input) => set({ input })} />
    </>
  );
}
