/** A job's schedule, edited with the fields of the schedule's own form. */
import "../schedules/schedules.css";

import { useQuery } from "@tanstack/react-query";
import { CalendarClock, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../api.ts";
import type { Binding } from "../drafts/binding.ts";
import { objectIn } from "../graph/outline.ts";
import { differs } from "../run/changes.ts";
import { DependencyFields } from "../schedules/dependency-fields.tsx";
import { type Timing, newTiming, timingFields, timingIn } from "../schedules/draft.ts";
import { NextTimes } from "../schedules/next-times.tsx";
import { DateInputFields, DayFields, PolicyFields } from "../schedules/option-fields.tsx";
import { TimingFields } from "../schedules/timing-fields.tsx";
import type { Json, JsonObject } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { Button } from "../ui/button.tsx";
import { Disclosure } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";
import { jobWords } from "../words/jobs.ts";
import { scheduleFormWords } from "../words/schedule-form.ts";

/** What has no field is kept from `before`. */
function scheduleOf(timing: Timing, before?: Json): JsonObject {
  const { cronExpression: _one, cronSchedules: _many, ...kept } = objectIn(before);
  const fields = Object.entries({ ...kept, ...timingFields(timing) });
  return Object.fromEntries(fields.filter(([, value]) => value != null && value !== false)) as JsonObject;
}

function Fields({ of }: { of: Binding }): ReactNode {
  const t = useWords(jobWords);
  const { nextTimes } = useWords(scheduleFormWords);
  // The fields hold more than the JSON does, such as the expression while a rate is chosen.
  const [typed, setTyped] = useState<{ timing: Timing; schedule: JsonObject }>();
  const draft = typed && !differs(typed.schedule, of.value) ? typed.timing : timingIn(of.value);
  function set(change: Partial<Timing>): void {
    const timing = { ...draft, ...change };
    const schedule = scheduleOf(timing, of.value);
    setTyped({ timing, schedule });
    of.type(schedule);
  }

  const remove = (
    <Button small icon={X} onClick={() => of.set(undefined)}>
      {t.removeSchedule}
    </Button>
  );
  return (
    <>
      {of.problem && <Notice tone="red">{of.problem}</Notice>}
      <TimingFields {...{ draft, set }} />
      <Card flush title={nextTimes} actions={remove}>
        <NextTimes draft={draft} />
      </Card>
      <DependencyFields {...{ draft, set }} />
      <PolicyFields {...{ draft, set }} />
      <Disclosure label={t.moreOfSchedule}>
        <DayFields {...{ draft, set }} />
        <DateInputFields {...{ draft, set }} />
      </Disclosure>
    </>
  );
}

export function ScheduleFields({ of }: { of: Binding }): ReactNode {
  const t = useWords(jobWords);
  const { when } = useWords(scheduleFormWords);
  const { data } = useQuery({ queryKey: ["default-zone"], queryFn: () => api().schedules.status() });
  if (of.value != null) return <Fields of={of} />;
  const add = (
    <Button small icon={CalendarClock} disabled={!data} onClick={() => data && of.set(scheduleOf(newTiming(data)))}>
      {t.addSchedule}
    </Button>
  );
  return (
    <Card title={when} actions={add}>
      <p className="muted">{t.noScheduleHint}</p>
    </Card>
  );
}
