import "./runs.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Activity, CornerDownRight } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { api } from "../api.ts";
import { paths } from "../paths.ts";
import { reasonInBrief } from "../run/reason.ts";
import { isLive } from "../run/status.ts";
import type { RunSummary } from "../sdk.ts";
import { useGroupColumn } from "../session/groups.tsx";
import { useMay } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { StatusBadge } from "../ui/badge.tsx";
import { BulkBar } from "../ui/bulk.tsx";
import { LinkButton } from "../ui/button.tsx";
import { Card, Page } from "../ui/page.tsx";
import { useRowSelection } from "../ui/selection.ts";
import { shortId } from "../ui/sentence.tsx";
import { useSettled } from "../ui/settled.ts";
import { Empty, Loaded, NoMatches } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Duration, Elapsed, Time } from "../ui/time.tsx";
import { usePaging } from "../ui/url-state.ts";
import { runsWords } from "../words/runs.ts";
import { shellWords } from "../words/shell.ts";
import { workflowWords } from "../words/workflows.ts";
import { useBulkActions } from "./bulk-actions.ts";
import { FilterBar, MoreFilters } from "./filter-bar.tsx";
import { searchFor, useFilters } from "./filters.ts";

const REFRESH_MS = 3000;

function useColumns(): Column<RunSummary>[] {
  const t = useWords(runsWords);
  const { correlationId } = useWords(workflowWords);
  const groupColumn = useGroupColumn();
  return [
    {
      header: t.run,
      share: 24,
      cell: ({ workflowId, workflowType, parentWorkflowId }) => (
        <Link className="run-name" to={paths.run(workflowId)} title={`${workflowType}\n${workflowId}`}>
          {parentWorkflowId && <CornerDownRight role="img" aria-hidden={false} aria-label={t.subWorkflow} />}
          <span className="clip">{workflowType}</span> <code className="muted">#{shortId(workflowId)}</code>
        </Link>
      ),
    },
    ...groupColumn,
    { header: t.status, cell: ({ status }) => <StatusBadge status={status} /> },
    { header: t.started, cell: ({ startTime }) => <Time at={startTime} /> },
    {
      header: t.duration,
      end: true,
      cell: ({ status, startTime = "", executionTime }) =>
        isLive(status) ? <Elapsed since={Date.parse(startTime)} /> : <Duration ms={executionTime} />,
    },
    { header: correlationId, share: 11, cell: (run) => <span title={run.correlationId}>{run.correlationId}</span> },
    {
      header: t.reason,
      share: groupColumn.length > 0 ? 22 : 34,
      cell: ({ reasonForIncompletion: reason }) => (
        <span className="muted" title={reason}>
          {reasonInBrief(reason)}
        </span>
      ),
    },
  ];
}

export function Component(): ReactNode {
  const t = useWords(runsWords);
  const shell = useWords(shellWords);
  const typed = useFilters();
  const filters = { ...typed, q: useSettled(typed.q) };
  const paging = usePaging(50);
  const { start, size } = paging;
  const may = useMay();
  const selection = useRowSelection();
  const query = useQuery({
    queryKey: ["runs", filters, start],
    queryFn: () => api().runs.search({ ...searchFor(filters), start, size }),
    // Rows stay put while some are ticked. A search for text may read the whole history, so it is not repeated.
    refetchInterval: selection.keys.size === 0 && !filters.q && REFRESH_MS,
    refetchOnWindowFocus: selection.keys.size === 0,
    placeholderData: keepPreviousData,
  });
  const selected = query.data?.results.filter(({ workflowId }) => selection.keys.has(workflowId)) ?? [];
  const columns = useColumns();

  const empty =
    Object.values(filters).some(Boolean) || start > 0 ? (
      <NoMatches />
    ) : (
      <Empty icon={Activity} title={t.none} hint={t.noneHint}>
        <LinkButton to="/workflows">{shell.workflows}</LinkButton>
      </Empty>
    );
  return (
    <Page title={shell.runs} actions={<MoreFilters filters={typed} />}>
      <FilterBar filters={typed} />
      <Card flush>
        <Loaded query={query}>
          {({ results, ...hits }) => (
            <Table
              label={shell.runs}
              rows={results}
              keyOf={({ workflowId }) => workflowId}
              pages={{ paging, ...hits }}
              selection={may("operate") ? selection : undefined}
              {...{ columns, empty }}
            />
          )}
        </Loaded>
      </Card>
      <BulkBar count={selected.length} actions={useBulkActions(selected)} onSelect={selection.onChange} />
    </Page>
  );
}
