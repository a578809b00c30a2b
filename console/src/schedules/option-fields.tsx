import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { useCalendars } from "../calendars/days.ts";
import { useWords } from "../shell/preferences.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { NumberField, SelectField, TextField } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { TimeField, readerZone } from "../ui/time-field.tsx";
import { scheduleFormWords } from "../words/schedule-form.ts";
import type { DateInput, DraftProps } from "./draft.ts";

const OVERLAP_POLICIES = ["ALLOW", "SKIP", "QUEUE_ONE", "QUEUE_ALL", "REPLACE", "REPAIR"] as const;
const CALENDAR_USES = ["excludeCalendars", "includeCalendars"] as const;

function CalendarFields({ draft, set, saved }: DraftProps & { saved: string[] }): ReactNode {
  const t = useWords(scheduleFormWords);
  const names = [...new Set([...saved, ...CALENDAR_USES.flatMap((use) => draft[use] ?? [])])];

  function choose(name: string, chosen: string): void {
    const [excludeCalendars, includeCalendars] = CALENDAR_USES.map((use) => {
      const list = [...(draft[use] ?? []).filter((other) => other !== name), ...(use === chosen ? [name] : [])];
      return list.length > 0 ? list : undefined;
    });
    set({ excludeCalendars, includeCalendars });
  }

  if (names.length === 0) return <p className="muted small">{t.noCalendars}</p>;
  return (
    <div className="columns halves">
      {names.map((name) => (
        <SelectField
          key={name}
          label={t.calendar(name)}
          options={[{ value: "", label: t.notUsed }, ...CALENDAR_USES.map((value) => ({ value, label: t[value] }))]}
          value={CALENDAR_USES.find((use) => draft[use]?.includes(name)) ?? ""}
          onChange={(use) => choose(name, use)}
        />
      ))}
    </div>
  );
}

export function DayFields({ draft, set }: DraftProps): ReactNode {
  const t = useWords(scheduleFormWords);
  return (
    <Card title={t.days}>
      <div className="columns">
        <TimeField
          label={t.notBefore}
          hint={readerZone}
          value={draft.scheduleStartTime || undefined}
          onChange={(scheduleStartTime) => set({ scheduleStartTime })}
        />
        <TimeField
          label={t.notAfter}
          hint={readerZone}
          value={draft.scheduleEndTime || undefined}
          onChange={(scheduleEndTime) => set({ scheduleEndTime })}
        />
      </div>
      <Loaded query={useCalendars()}>
        {(all) => <CalendarFields {...{ draft, set }} saved={all.map(({ name }) => name)} />}
      </Loaded>
    </Card>
  );
}

export function PolicyFields({ draft, set }: DraftProps): ReactNode {
  const t = useWords(scheduleFormWords);
  const number = (
    field: "catchupPerSecond" | "startingDeadlineSeconds" | "jitterSeconds" | "pauseAfterFailures",
    min: number,
    placeholder: string,
  ): ReactNode => (
    <NumberField
      label={t[field]}
      {...{ min, placeholder }}
      value={draft[field]}
      onChange={(value) => set({ [field]: value })}
    />
  );
  return (
    <Card title={t.policies}>
      <div className="columns halves">
        <SelectField
          label={t.overlap}
          options={OVERLAP_POLICIES.map((value) => ({ value, label: t.overlapPolicies[value] }))}
          value={draft.overlapPolicy ?? "ALLOW"}
          onChange={(overlapPolicy) => set({ overlapPolicy })}
        />
        <SelectField
          label={t.missed}
          options={[
            { value: "latest", label: t.latestOnly },
            { value: "all", label: t.catchUp },
          ]}
          value={draft.runCatchupScheduleInstances ? "all" : "latest"}
          onChange={(value) => set({ runCatchupScheduleInstances: value === "all" })}
        />
        {number("startingDeadlineSeconds", 1, t.noLimit)}
        {number("jitterSeconds", 0, "0")}
        {number("pauseAfterFailures", 1, t.never)}
        {draft.runCatchupScheduleInstances && number("catchupPerSecond", 1, "20")}
      </div>
    </Card>
  );
}

export function DateInputFields({ draft: { dateInputs }, set }: DraftProps): ReactNode {
  const t = useWords(scheduleFormWords);
  const add = (
    <Button
      small
      icon={Plus}
      onClick={() => set({ dateInputs: [...dateInputs, { key: "", format: "yyyyMMdd", offset: "-1d" }] })}
    >
      {t.addDate}
    </Button>
  );
  return (
    <Card title={t.dateInputs} actions={add}>
      <p className="muted small">{t.dateInputsHint}</p>
      {dateInputs.map((input, index) => {
        const change = (part: Partial<DateInput>): void =>
          set({ dateInputs: dateInputs.with(index, { ...input, ...part }) });
        const isTwice = dateInputs.findIndex(({ key }) => key === input.key) < index;
        return (
          <div key={index} className="field-row" data-unreadable={isTwice || undefined}>
            <TextField
              required
              mono
              label={t.dateKey}
              problem={isTwice ? t.keyTwice : undefined}
              placeholder="bizDate"
              value={input.key}
              onChange={(key) => change({ key })}
            />
            <TextField
              required
              mono
              label={t.dateFormat}
              value={input.format}
              onChange={(format) => change({ format })}
            />
            <TextField mono label={t.offset} value={input.offset} onChange={(offset) => change({ offset })} />
            <IconButton
              icon={X}
              label={t.removeDate}
              onClick={() => set({ dateInputs: dateInputs.toSpliced(index, 1) })}
            />
          </div>
        );
      })}
    </Card>
  );
}
