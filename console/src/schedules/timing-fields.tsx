import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Syntax } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { SelectField, TextField } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { Segmented } from "../ui/segmented.tsx";
import { TimeField, ZONES } from "../ui/time-field.tsx";
import { SYNTAX_NAMES, scheduleFormWords } from "../words/schedule-form.ts";
import type { DraftProps, Expression, Timing } from "./draft.ts";

const PRESETS = {
  minutes: "*/5 * * * *",
  hourly: "0 * * * *",
  daily: "0 9 * * *",
  weekdays: "0 9 * * MON-FRI",
  monthly: "0 0 1 * *",
};

function changed({ expressions }: Timing, index: number, change: Partial<Expression>): Partial<Timing> {
  return {
    expressions: expressions.map((other, at) =>
      at === index ? { ...other, ...change } : other,
    ) as Timing["expressions"],
  };
}

function ZoneField({ draft, set, index }: DraftProps & { index: number }): ReactNode {
  const t = useWords(scheduleFormWords);
  return (
    <TextField
      required
      label={t.zone}
      suggestions={ZONES}
      value={draft.expressions[index]?.zoneId ?? ""}
      onChange={(zoneId) => set(changed(draft, index, { zoneId }))}
    />
  );
}

function Expressions({ draft, set }: DraftProps): ReactNode {
  const t = useWords(scheduleFormWords);
  const { expressions } = draft;
  const without = (index: number): Timing["expressions"] => expressions.toSpliced(index, 1) as Timing["expressions"];
  return (
    <>
      {expressions.map(({ text }, index) => (
        <div key={index} className="field-row">
          <TextField
            required
            mono
            label={t.expression}
            value={text}
            onChange={(typed) => set(changed(draft, index, { text: typed }))}
          />
          <ZoneField {...{ draft, set, index }} />
          {expressions.length > 1 && (
            <IconButton icon={X} label={t.removeExpression} onClick={() => set({ expressions: without(index) })} />
          )}
        </div>
      ))}
      <div className="presets row wrap" role="group" aria-label={t.examples}>
        {Object.entries(PRESETS).map(([key, text]) => (
          <Button
            key={key}
            small
            onClick={() =>
              set({
                ...changed(draft, expressions.length - 1, { text }),
                ...(expressions.length === 1 && { syntax: undefined }),
              })
            }
          >
            {t.presets[key as keyof typeof PRESETS]}
          </Button>
        ))}
        <Button small kind="quiet" icon={Plus} onClick={() => set({ expressions: [...expressions, expressions[0]] })}>
          {t.addExpression}
        </Button>
      </div>
      <div className="columns">
        <SelectField<Syntax | "">
          label={t.syntax}
          options={[
            { value: "", label: t.fromTheText },
            ...Object.entries(SYNTAX_NAMES).map(([value, label]) => ({ value: value as Syntax, label })),
          ]}
          value={draft.syntax ?? ""}
          onChange={(syntax) => set({ syntax: syntax || undefined })}
        />
        <SelectField
          label={t.clockChange}
          options={(["ONCE", "NATIVE"] as const).map((value) => ({ value, label: t.clockChanges[value] }))}
          value={draft.clockChange ?? "ONCE"}
          onChange={(clockChange) => set({ clockChange })}
        />
      </div>
    </>
  );
}

function Rate({ draft, set }: DraftProps): ReactNode {
  const t = useWords(scheduleFormWords);
  return (
    <>
      <div className="columns">
        <TextField
          required
          label={t.every}
          hint="90s, 15m, 2h, 1 day"
          value={draft.every}
          onChange={(every) => set({ every })}
        />
        <ZoneField {...{ draft, set }} index={0} />
      </div>
      <div className="columns">
        <TimeField label={t.anchor} hint={t.anchorHint} value={draft.anchor} onChange={(anchor) => set({ anchor })} />
        <TextField label={t.offset} hint={t.offsetHint} value={draft.offset} onChange={(offset) => set({ offset })} />
      </div>
    </>
  );
}

export function TimingFields({ draft, set }: DraftProps): ReactNode {
  const t = useWords(scheduleFormWords);
  const modes = (
    <Segmented
      label={t.when}
      value={draft.isRate ? "rate" : "expression"}
      onChange={(mode) => set({ isRate: mode === "rate" })}
      options={[
        { value: "expression", label: t.byExpression },
        { value: "rate", label: t.byRate },
      ]}
    />
  );
  return (
    <Card title={t.when} actions={modes}>
      {draft.isRate ? <Rate {...{ draft, set }} /> : <Expressions {...{ draft, set }} />}
    </Card>
  );
}
