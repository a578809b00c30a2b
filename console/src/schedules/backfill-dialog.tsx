import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "../api.ts";
import type { BackfillInput, ScheduleView } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { ActionDialog } from "../ui/action-dialog.tsx";
import { CheckField, NumberField } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { useSettled } from "../ui/settled.ts";
import { Loading, Notice } from "../ui/states.tsx";
import { TimeField, readerZone } from "../ui/time-field.tsx";
import { useSetParams } from "../ui/url-state.ts";
import { dependencyWords } from "../words/dependencies.ts";
import { runsWords } from "../words/runs.ts";
import { scheduleWords } from "../words/schedules.ts";
import { ZonedTimes } from "./next-times.tsx";

const SLOTS_SHOWN = 5;

function DryRun({ schedule: { name, zoneId }, range }: { schedule: ScheduleView; range: BackfillInput }): ReactNode {
  const t = useWords(scheduleWords);
  const { downstream } = useWords(dependencyWords);
  const request = useSettled(JSON.stringify(range));
  const { data, error } = useQuery({
    queryKey: ["dry-run", name, request],
    queryFn: () => api().schedules.backfills.start(name, { ...(JSON.parse(request) as BackfillInput), dryRun: true }),
    placeholderData: keepPreviousData,
  });
  if (error) return <Notice tone="amber">{error.message}</Notice>;
  if (!data) return <Loading />;
  const times = (data.slots ?? []).slice(0, SLOTS_SHOWN).map((at) => ({ at, zoneId }));
  return (
    <Card flush title={t.wouldStart(data.total)}>
      <ZonedTimes label={t.slots(data.total)} times={times} empty={t.noSlotsInRange} />
      {data.total > times.length && <p className="pager muted small">{t.andLater(data.total - times.length)}</p>}
      {data.downstream?.[0] && (
        <p className="pager muted small">
          {downstream(data.downstream.map(({ schedule, total }) => `${schedule} (${total})`).join(", "))}
        </p>
      )}
    </Card>
  );
}

/** Starts a run for each slot in a range of the past. A dry run shows which, as the range is typed. */
export function BackfillDialog({ schedule, onClose }: { schedule: ScheduleView; onClose: () => void }): ReactNode {
  const t = useWords(scheduleWords);
  const runs = useWords(runsWords);
  const { follow } = useWords(dependencyWords);
  const setParams = useSetParams();
  const [from, setFrom] = useState<number | undefined>(() => new Date().setHours(-24, 0, 0, 0));
  const [to, setTo] = useState<number | undefined>(() => new Date().setSeconds(0, 0));
  const [concurrency, setConcurrency] = useState<number | undefined>(1);
  const [followDependencies, setFollow] = useState(false);
  const range = { from: from ?? 0, to: to ?? 0, followDependencies };
  return (
    <ActionDialog
      wide
      title={t.backfillTitle(schedule.name)}
      submitLabel={t.startBackfill}
      call={() => api().schedules.backfills.start(schedule.name, { ...range, concurrency })}
      done={t.backfillStarted}
      onDone={() => setParams({ tab: "backfills", page: undefined })}
      onClose={onClose}
    >
      <div className="columns">
        <TimeField required label={runs.from} hint={readerZone} value={from} onChange={setFrom} />
        <TimeField required label={runs.to} hint={t.inclusive} value={to} onChange={setTo} />
        <NumberField required label={t.concurrency} min={1} max={100} value={concurrency} onChange={setConcurrency} />
      </div>
      <CheckField {...follow} value={followDependencies} onChange={setFollow} />
      {from && to && <DryRun {...{ schedule, range }} />}
    </ActionDialog>
  );
}
