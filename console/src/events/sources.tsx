import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { Cable } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { api } from "../api.ts";
import { type EventSource, everyResult } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/page.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { eventWords } from "../words/events.ts";
import { runsWords } from "../words/runs.ts";
import { REFRESH_MS } from "./outcome.tsx";

const TONES = { CONNECTING: "blue", READING: "green", HELD_BACK: "amber", DOWN: "red" } as const;

function useSources(): UseQueryResult<EventSource[]> {
  return useQuery({
    queryKey: ["event-sources"],
    queryFn: () => everyResult((paging) => api().events.sources(paging)),
    refetchInterval: REFRESH_MS,
  });
}

/** A log that has gone quiet should say why. */
export function SourcesDown(): ReactNode {
  const t = useWords(eventWords);
  const count = useSources().data?.filter(({ status }) => status === "DOWN").length;
  if (!count) return null;
  return (
    <Notice tone="amber">
      {t.sourceDown(count)} <Link to="?tab=sources">{t.seeSources}</Link>
    </Notice>
  );
}

export function Sources(): ReactNode {
  const t = useWords(eventWords);
  const runs = useWords(runsWords);
  const columns: Column<EventSource>[] = [
    { header: t.event, share: 35, cell: ({ event }) => <code title={event}>{event}</code> },
    { header: runs.status, cell: ({ status }) => <Badge tone={TONES[status]}>{t.sourceStates[status]}</Badge> },
    { header: t.problem, share: 55, cell: ({ problem }) => <p className="reason muted">{problem}</p> },
  ];
  const empty = <Empty icon={Cable} title={t.noSources} hint={t.noSourcesHint} />;
  return (
    <>
      <Card flush>
        <Loaded query={useSources()}>
          {(rows) => <Table label={t.sources} keyOf={({ event }) => event} {...{ columns, rows, empty }} />}
        </Loaded>
      </Card>
      <p className="muted small">{t.sourcesHint}</p>
    </>
  );
}
