import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../api.ts";
import type { Preview, PreviewInput } from "../sdk.ts";
import { useLocale, useWords } from "../shell/preferences.ts";
import { Badge } from "../ui/badge.tsx";
import { useSettled } from "../ui/settled.ts";
import { Loading, Notice } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { readerZone } from "../ui/time-field.tsx";
import { Time, formatTime } from "../ui/time.tsx";
import { SYNTAX_NAMES, scheduleFormWords } from "../words/schedule-form.ts";
import { type Timing, previewsOf } from "./draft.ts";

const COUNT = 6;

export interface ZonedTime {
  at: number;
  zoneId: string;
}

/** Times in their schedule's zone, and in the reader's too where that reads differently. */
export function ZonedTimes({ label, times, empty }: { label: string; times: ZonedTime[]; empty: string }): ReactNode {
  const t = useWords(scheduleFormWords);
  const locale = useLocale();
  const zones = [...new Set(times.map(({ zoneId }) => zoneId))];
  const dated = (at: number, timeZone?: string): ReactNode => (
    <>
      <span className="weekday muted">{new Date(at).toLocaleDateString(locale, { weekday: "short", timeZone })}</span>{" "}
      <Time at={at} zone={timeZone} />
    </>
  );
  const columns: Column<ZonedTime>[] = [
    { header: zones.join(", "), cell: ({ at, zoneId }) => dated(at, zoneId) },
    times.some(({ at, zoneId }) => formatTime(at, zoneId) !== formatTime(at))
      ? { header: t.yourTime(readerZone), cell: ({ at }) => dated(at) }
      : { header: t.fromNow, end: true, cell: ({ at }) => <Time relative at={at} /> },
  ];
  return (
    <div className="zoned-times">
      <Table
        {...{ label, columns }}
        rows={times}
        keyOf={({ at }) => String(at)}
        empty={<p className="card-body muted">{empty}</p>}
      />
    </div>
  );
}

function merged(previews: Preview[], end: number | undefined): ZonedTime[] {
  const zones = new Map(previews.flatMap(({ next, zoneId }) => next.map((at) => [at, zoneId] as const)));
  return Array.from(zones, ([at, zoneId]) => ({ at, zoneId }))
    .filter(({ at }) => at <= (end || Infinity))
    .sort((a, b) => a.at - b.at)
    .slice(0, COUNT);
}

/** What a draft's expressions mean and when they fire next, as the server reads them. */
export function NextTimes({ draft, createTime }: { draft: Timing; createTime?: number }): ReactNode {
  const t = useWords(scheduleFormWords);
  const { scheduleStartTime: start = 0, scheduleEndTime } = draft;
  const requests = useSettled(JSON.stringify(previewsOf(draft, createTime)));
  const { data, error } = useQuery({
    queryKey: ["preview", requests, start],
    queryFn() {
      const after = start > Date.now() ? start - 1 : undefined;
      return Promise.all(
        (JSON.parse(requests) as PreviewInput[]).map((request) =>
          api().schedules.preview({ ...request, after, count: COUNT }),
        ),
      );
    },
    placeholderData: keepPreviousData,
  });

  if (!error && !data) return <Loading />;
  return (
    <>
      <div className="card-body stack tight" aria-live="polite">
        {error && <Notice tone="amber">{error.message}</Notice>}
        {(error ? [] : data)?.map(({ description, syntax, warnings }, index) => (
          <div key={index} className="stack tight">
            <div className="row">
              <p className="in-words grow">{description}</p>
              {syntax && <Badge>{SYNTAX_NAMES[syntax]}</Badge>}
            </div>
            {warnings.map((warning) => (
              <Notice key={warning} tone="amber">
                {warning}
              </Notice>
            ))}
          </div>
        ))}
      </div>
      {!error && data && <ZonedTimes label={t.nextTimes} times={merged(data, scheduleEndTime)} empty={t.neverFires} />}
    </>
  );
}
