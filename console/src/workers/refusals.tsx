import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../api.ts";
import type { Refusal } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/page.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { ownerWords } from "../words/owners.ts";
import { workerWords } from "../words/workers.ts";

/** All that the server keeps. */
const SHOWN = 200;

/** Shows nothing while there are none. */
export function Refusals(): ReactNode {
  const t = useWords(workerWords).refusals;
  const { group } = useWords(ownerWords);
  const { data } = useQuery({
    queryKey: ["refusals"],
    queryFn: () => api().workers.refusals({ size: SHOWN }),
    refetchInterval: 2000,
  });
  if (!data?.totalHits) return null;

  const columns: Column<Refusal>[] = [
    {
      header: t.executor,
      share: 22,
      cell: ({ address, gateway }) => <span title={`${address}\n${gateway}`}>{address}</span>,
    },
    { header: group, share: 18, cell: (one) => <span title={one.group}>{one.group}</span> },
    { header: t.cause, cell: ({ cause }) => <Badge tone="red">{t.causes[cause]}</Badge> },
    { header: t.detail, share: 40, cell: ({ message }) => <span title={message}>{message}</span> },
    { header: t.last, cell: ({ lastTime }) => <Time relative at={lastTime} /> },
  ];
  return (
    <Card flush title={t.title}>
      <Table
        label={t.title}
        rows={data.results}
        keyOf={(one) => JSON.stringify([one.gateway, one.namespace, one.group, one.address])}
        columns={columns}
        empty={null}
      />
    </Card>
  );
}
