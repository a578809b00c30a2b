import "./schedules.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CalendarClock, Network, Pause, Play, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { api } from "../api.ts";
import { paths } from "../paths.ts";
import type { ScheduleView } from "../sdk.ts";
import { useGroupColumn } from "../session/groups.tsx";
import { Allowed, useMay } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { BulkBar } from "../ui/bulk.tsx";
import { LinkButton } from "../ui/button.tsx";
import { SearchBox } from "../ui/form.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Segmented } from "../ui/segmented.tsx";
import { useRowSelection } from "../ui/selection.ts";
import { useSettled } from "../ui/settled.ts";
import { Empty, Loaded, NoMatches } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { useFilter, usePaging } from "../ui/url-state.ts";
import { jobWords } from "../words/jobs.ts";
import { runWords } from "../words/run.ts";
import { runsWords } from "../words/runs.ts";
import { scheduleWords } from "../words/schedules.ts";
import { shellWords } from "../words/shell.ts";
import { uiWords } from "../words/ui.ts";
import { HeldNotice, PauseAllButton, REFRESH_MS } from "./global-pause.tsx";
import { RecentSlots } from "./recent-slots.tsx";
import { PauseButton, StateBadge } from "./schedule-state.tsx";

function useColumns(): Column<ScheduleView>[] {
  const t = useWords(scheduleWords);
  const ui = useWords(uiWords);
  const { status } = useWords(runsWords);
  const { job: jobWord } = useWords(jobWords);
  const twoLines = (first: ReactNode, second: string): ReactNode => (
    <>
      {first}
      <div className="muted small clip">{second}</div>
    </>
  );
  return [
    {
      header: ui.name,
      share: 24,
      cell: ({ name, job, startWorkflowRequest }) =>
        job === undefined
          ? twoLines(<Link to={paths.schedule(name)}>{name}</Link>, startWorkflowRequest.name)
          : twoLines(<Link to={paths.job(job)}>{name}</Link>, jobWord),
    },
    {
      header: t.when,
      share: 32,
      cell: ({ inWords, problem, zoneId }) => twoLines(<span title={inWords}>{inWords ?? problem}</span>, zoneId),
    },
    ...useGroupColumn(),
    { header: status, cell: (schedule) => <StateBadge schedule={schedule} /> },
    { header: t.next, cell: ({ nextRunTime }) => <Time relative at={nextRunTime} /> },
    { header: t.recent, cell: (schedule) => <RecentSlots schedule={schedule} /> },
    { header: ui.actions, hidesHeader: true, end: true, cell: (schedule) => <PauseButton small schedule={schedule} /> },
  ];
}

export function Component(): ReactNode {
  const t = useWords(scheduleWords);
  const ui = useWords(uiWords);
  const { all, status } = useWords(runsWords);
  const { pause, resume } = useWords(runWords);
  const { schedules, dependencies } = useWords(shellWords);
  const [typed, setName] = useFilter("q");
  const [paused, setPaused] = useFilter("paused");
  const filter = {
    scheduleName: useSettled(typed.trim()) || undefined,
    paused: paused ? paused === "true" : undefined,
  };
  const paging = usePaging();
  const { start, size } = paging;
  const may = useMay();
  const selection = useRowSelection();
  const query = useQuery({
    queryKey: ["schedules", filter, start],
    queryFn: () => api().schedules.search({ ...filter, start, size }),
    refetchInterval: REFRESH_MS,
    placeholderData: keepPreviousData,
  });
  const selected = query.data?.results.filter(({ name }) => selection.keys.has(name)) ?? [];
  const those = (arePaused: boolean): string[] =>
    selected.filter((schedule) => schedule.paused === arePaused).map(({ name }) => name);
  const columns = useColumns();

  const actions = (
    <>
      <LinkButton icon={Network} to={paths.scheduleMap()}>
        {dependencies}
      </LinkButton>
      <Allowed to="administer">
        <PauseAllButton />
      </Allowed>
      <Allowed to="define">
        <LinkButton kind="primary" icon={Plus} to="/new-schedule">
          {t.create}
        </LinkButton>
      </Allowed>
    </>
  );
  const empty =
    filter.scheduleName || paused || start > 0 ? (
      <NoMatches />
    ) : (
      <Empty icon={CalendarClock} title={t.none} hint={t.noneHint} />
    );
  return (
    <Page title={schedules} actions={actions}>
      <HeldNotice />
      <div className="row wrap">
        <SearchBox label={ui.filterByName} value={typed} onChange={setName} />
        <Segmented
          label={status}
          value={paused}
          onChange={setPaused}
          options={[
            { value: "", label: all },
            { value: "false", label: t.states.active },
            { value: "true", label: t.states.paused },
          ]}
        />
      </div>
      <Card flush>
        <Loaded query={query}>
          {({ results, ...hits }) => (
            <Table
              label={schedules}
              rows={results}
              keyOf={({ name }) => name}
              pages={{ paging, ...hits }}
              selection={may("operate") ? selection : undefined}
              {...{ columns, empty }}
            />
          )}
        </Loaded>
      </Card>
      <BulkBar
        count={selected.length}
        onSelect={selection.onChange}
        actions={[
          { label: pause, icon: Pause, keys: those(false), call: (names) => api().schedules.bulk.pause(names) },
          { label: resume, icon: Play, keys: those(true), call: (names) => api().schedules.bulk.resume(names) },
        ]}
      />
    </Page>
  );
}
