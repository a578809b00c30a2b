import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../api.ts";
import type { Period, RunKind, Totals as Counted } from "../sdk.ts";
import { useLocale, useWords } from "../shell/preferences.ts";
import { Card } from "../ui/page.tsx";
import { Segmented } from "../ui/segmented.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { readerZone } from "../ui/time-field.tsx";
import { useFilter, usePaging } from "../ui/url-state.ts";
import { totalsWords } from "../words/totals.ts";
import { successRate } from "./outcomes.ts";

type Row = Counted["periods"][number];

const REFRESH_MS = 30_000;
const KINDS = ["JOB", "WORKFLOW", "RETRY"] as const;
const PERIODS: Record<Period, { count: number; format: Intl.DateTimeFormatOptions }> = {
  DAY: { count: 35, format: { weekday: "short", month: "short", day: "numeric" } },
  WEEK: { count: 28, format: { month: "short", day: "numeric" } },
  MONTH: { count: 14, format: { year: "numeric", month: "long" } },
};

function Cell({ counts }: { counts: Row["kinds"][RunKind] }): ReactNode {
  const t = useWords(totalsWords);
  const { ended, completed, failed } = counts;
  if (ended === 0) return <span className="muted">–</span>;
  return (
    <span className="total number">
      <strong>{successRate(counts)}</strong>
      <span className="meter">
        {completed > 0 && <i data-tone="green" style={{ flex: completed }} />}
        {failed > 0 && <i data-tone="red" style={{ flex: failed }} />}
      </span>
      <span className="muted small clip">
        {[t.ended(ended), ...(failed > 0 ? [t.failed(failed)] : [])].join(" · ")}
      </span>
    </span>
  );
}

export function Totals(): ReactNode {
  const t = useWords(totalsWords);
  const locale = useLocale();
  const [wanted, choose] = useFilter("by");
  const by = wanted === "WEEK" || wanted === "MONTH" ? wanted : "DAY";
  const paging = usePaging(7);
  const query = useQuery({
    queryKey: ["totals", by],
    queryFn: async () =>
      ({ by, ...(await api().totals({ by, count: PERIODS[by].count, zoneId: readerZone })) }) as const,
    refetchInterval: REFRESH_MS,
    placeholderData: keepPreviousData,
  });

  const shown = query.data?.by ?? by;
  const dates = new Intl.DateTimeFormat(locale, PERIODS[shown].format);
  const columns: Column<Row>[] = [
    {
      header: t.periods[shown],
      cell: ({ start }) => (shown === "WEEK" ? t.weekOf(dates.format(start)) : dates.format(start)),
    },
    ...KINDS.map((kind) => ({
      header: t.kinds[kind],
      share: 29,
      cell: (row: Row) => <Cell counts={row.kinds[kind]} />,
    })),
  ];
  const options = Object.entries(t.periods).map(([value, label]) => ({ value, label }));
  return (
    <Card
      flush
      title={t.title}
      className="totals-card"
      actions={<Segmented<string> label={t.by} value={by} onChange={choose} options={options} />}
    >
      <Loaded query={query}>
        {({ periods }) => (
          <Table
            label={t.title}
            columns={columns}
            rows={periods.toReversed().slice(paging.start, paging.start + paging.size)}
            keyOf={({ date }) => date}
            pages={{ paging, totalHits: periods.length }}
            empty={null}
          />
        )}
      </Loaded>
    </Card>
  );
}
