import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Check, Clock, Pencil, Plus, Timer, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "react-router";
import { api } from "../api.ts";
import { useJobNames } from "../jobs/queries.ts";
import { paths } from "../paths.ts";
import type { DelayedStart } from "../sdk.ts";
import { useDisabledBadge, useGroupColumn } from "../session/groups.tsx";
import { Allowed, useMay } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { useAction } from "../ui/action.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { SearchBox } from "../ui/form.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Segmented } from "../ui/segmented.tsx";
import { RunLink } from "../ui/sentence.tsx";
import { useSettled } from "../ui/settled.ts";
import { Empty, Loaded, NoMatches } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { useFilter, usePaging } from "../ui/url-state.ts";
import { delayedWords } from "../words/delayed.ts";
import { runsWords } from "../words/runs.ts";
import { shellWords } from "../words/shell.ts";
import { uiWords } from "../words/ui.ts";
import { DelayedDialog } from "./delayed-dialog.tsx";

const LOOKS = {
  PENDING: { tone: "blue", icon: Clock },
  STARTED: { tone: "green", icon: Check },
  FAILED: { tone: "red", icon: X },
} as const;
const STATUSES = Object.keys(LOOKS) as DelayedStart["status"][];

function useColumns(onMove: (start: DelayedStart) => void): Column<DelayedStart>[] {
  const t = useWords(delayedWords);
  const ui = useWords(uiWords);
  const runs = useWords(runsWords);
  const jobs = useJobNames();
  const disabledBadge = useDisabledBadge();
  const cancel = useAction({
    async call(key: string) {
      if (!(await api().delayed.cancel(key)).cancelled) throw new Error(t.tooLate);
    },
    confirm: (key) => ({ title: t.cancelTitle(key), body: t.cancelBody, verb: t.callOff }),
    done: (_, key) => t.canceled(key),
  });
  return [
    { header: t.key, share: 26, cell: ({ key }) => <span title={key}>{key}</span> },
    {
      header: runs.workflow,
      share: 20,
      cell: ({ startWorkflowRequest: { name } }) => (
        <Link to={jobs.includes(name) ? paths.job(name) : paths.workflow(name)}>{name}</Link>
      ),
    },
    ...useGroupColumn(),
    {
      header: runs.status,
      cell: ({ status, group }) =>
        (status === "PENDING" && disabledBadge({ group })) || <Badge {...LOOKS[status]}>{t.statuses[status]}</Badge>,
    },
    {
      header: t.due,
      cell: ({ at }) => (
        <span className="row">
          <Time at={at} />
          <span className="muted">
            <Time relative at={at} />
          </span>
        </span>
      ),
    },
    {
      header: ui.actions,
      hidesHeader: true,
      share: 20,
      end: true,
      cell: (start) =>
        start.status === "PENDING" ? (
          <Allowed to="operate" group={start.group}>
            <Button small kind="quiet" icon={Pencil} onClick={() => onMove(start)}>
              {ui.edit}
            </Button>
            <Button small kind="quiet" icon={X} onClick={() => cancel.run(start.key)}>
              {t.callOff}
            </Button>
          </Allowed>
        ) : start.workflowId ? (
          <RunLink id={start.workflowId} />
        ) : (
          <span title={start.reason}>{start.reason}</span>
        ),
    },
  ];
}

export function Component(): ReactNode {
  const t = useWords(delayedWords);
  const runs = useWords(runsWords);
  const { delayedStarts } = useWords(shellWords);
  const [typed, setKey] = useFilter("q");
  // Soonest first, those that have fired would come before all that are to come.
  const [chosen, setStatus] = useFilter("status");
  const wanted = chosen || "PENDING";
  const filter = { key: useSettled(typed.trim()) || undefined, status: STATUSES.find((status) => status === wanted) };
  const paging = usePaging();
  const { start, size } = paging;
  const [dialog, setDialog] = useState<{ moving?: DelayedStart }>();
  const query = useQuery({
    queryKey: ["delayed", filter, start],
    queryFn: () => api().delayed.list({ ...filter, start, size }),
    refetchInterval: !filter.key && 3000,
    placeholderData: keepPreviousData,
  });
  const columns = useColumns((moving) => setDialog({ moving }));

  const create = useMay()("operate") && (
    <Button kind="primary" icon={Plus} onClick={() => setDialog({})}>
      {t.create}
    </Button>
  );
  const empty =
    filter.key || wanted !== "PENDING" || start > 0 ? (
      <NoMatches />
    ) : (
      <Empty icon={Timer} title={t.none} hint={t.noneHint} />
    );
  return (
    <Page title={delayedStarts} actions={create}>
      <div className="row wrap">
        <SearchBox label={t.filterByKey} value={typed} onChange={setKey} />
        <Segmented
          label={runs.status}
          value={wanted}
          onChange={setStatus}
          options={[
            ...STATUSES.map((value) => ({ value, label: t.statuses[value] })),
            { value: "ALL", label: runs.all },
          ]}
        />
      </div>
      <Card flush>
        <Loaded query={query}>
          {({ results, ...hits }) => (
            <Table
              label={delayedStarts}
              rows={results}
              keyOf={({ key }) => key}
              pages={{ paging, ...hits }}
              {...{ columns, empty }}
            />
          )}
        </Loaded>
      </Card>
      {dialog && <DelayedDialog {...dialog} onClose={() => setDialog(undefined)} />}
    </Page>
  );
}
