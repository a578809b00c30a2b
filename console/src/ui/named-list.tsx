import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useWords } from "../shell/preferences.ts";
import { uiWords } from "../words/ui.ts";
import { SearchBox } from "./form.tsx";
import { Card } from "./page.tsx";
import { Loaded, NoMatches } from "./states.tsx";
import { type Column, Table } from "./table.tsx";
import { useFilter, usePaging } from "./url-state.ts";

interface Props<T> {
  label: string;
  query: UseQueryResult<T[]>;
  columns: Column<T>[];
  /** Shown when there is nothing at all, as opposed to nothing that matches. */
  empty: ReactNode;
  /** What comes before the order by name. */
  order?: (a: T, b: T) => number;
  /** Where names are not unique. */
  keyOf?: (row: T) => string;
}

/** For a list that the server sends whole: it is sorted, filtered and paged here. */
export function NamedList<T extends { name: string; description?: string }>({
  label,
  query,
  columns,
  empty,
  order,
  keyOf = ({ name }) => name,
}: Props<T>): ReactNode {
  const t = useWords(uiWords);
  const [filter, setFilter] = useFilter("q");
  const paging = usePaging();
  const wanted = filter.trim().toLowerCase();

  function table(all: T[]): ReactNode {
    const found = all
      .filter(({ name, description = "" }) => `${name}\n${description}`.toLowerCase().includes(wanted))
      .sort((a, b) => order?.(a, b) || a.name.localeCompare(b.name));
    return (
      <Table
        {...{ label, columns, keyOf }}
        rows={found.slice(paging.start, paging.start + paging.size)}
        empty={all.length === 0 ? empty : <NoMatches />}
        pages={{ paging, totalHits: found.length }}
      />
    );
  }

  return (
    <>
      {query.data?.length !== 0 && <SearchBox label={t.filterByName} value={filter} onChange={setFilter} />}
      <Card flush>
        <Loaded query={query}>{table}</Loaded>
      </Card>
    </>
  );
}
