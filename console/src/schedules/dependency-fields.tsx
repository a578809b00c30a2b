import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { optionsOf } from "../drafts/fields.tsx";
import type { On } from "../graph/dag.ts";
import type { ScheduleDependency } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { NumberField, SelectField, TextField } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { dependencyWords } from "../words/dependencies.ts";
import { graphWords } from "../words/graph.ts";
import type { DraftProps } from "./draft.ts";
import { useEverySchedule } from "./queries.ts";

function Row({
  value,
  onChange,
}: {
  value: ScheduleDependency;
  onChange: (value?: ScheduleDependency) => void;
}): ReactNode {
  const t = useWords(dependencyWords);
  const { on } = useWords(graphWords);
  const names = useEverySchedule().data?.map(({ name }) => name);
  const change = (part: Partial<ScheduleDependency>): void => onChange({ ...value, ...part });
  return (
    <div className="field-row dependency-row">
      <TextField
        required
        label={t.upstream}
        hint={value.schedule && names?.includes(value.schedule) === false && t.unknown}
        suggestions={names ?? []}
        value={value.schedule}
        onChange={(schedule) => change({ schedule })}
      />
      <SelectField
        label={t.on}
        options={optionsOf(on)}
        value={value.on}
        onChange={(key) => change({ on: key as On })}
      />
      <NumberField
        label={t.timeout}
        min={1}
        placeholder="86400"
        value={value.timeoutSeconds}
        onChange={(timeoutSeconds) => change({ timeoutSeconds })}
      />
      <TextField
        mono
        label={t.offset}
        placeholder="0s"
        value={value.offset ?? ""}
        onChange={(offset) => change({ offset: offset || undefined })}
      />
      <IconButton icon={X} label={t.remove} onClick={() => onChange()} />
    </div>
  );
}

export function DependencyFields({ draft: { dependsOn }, set }: DraftProps): ReactNode {
  const t = useWords(dependencyWords);
  const add = (
    <Button small icon={Plus} onClick={() => set({ dependsOn: [...dependsOn, { schedule: "", on: "SUCCESS" }] })}>
      {t.add}
    </Button>
  );
  return (
    <Card title={t.dependsOn} actions={add}>
      <p className="muted small">{t.hint}</p>
      {dependsOn.map((value, index) => (
        <Row
          key={index}
          value={value}
          onChange={(changed) => set({ dependsOn: dependsOn.toSpliced(index, 1, ...(changed ? [changed] : [])) })}
        />
      ))}
    </Card>
  );
}
