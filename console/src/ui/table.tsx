import { ChevronLeft, ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { useLocale, useWords } from "../shell/preferences.ts";
import { uiWords } from "../words/ui.ts";
import { IconButton } from "./button.tsx";
import type { Paging } from "./url-state.ts";

export interface Column<T> {
  header: string;
  cell: (row: T) => ReactNode;
  /** A percentage of the table's width; longer text is cut short. Other columns fit their content. */
  share?: number;
  /** Aligned right, for numbers and buttons. */
  end?: boolean;
  hidesHeader?: boolean;
}

interface TableProps<T> {
  label: string;
  columns: Column<T>[];
  rows: readonly T[];
  keyOf: (row: T) => string;
  /** Shown in place of a table without rows. */
  empty: ReactNode;
  selection?: { keys: ReadonlySet<string>; onChange: (keys: Set<string>) => void };
  /** `rows` is one page of `totalHits`. */
  pages?: PagerProps;
}

export function Table<T>({ label, columns, rows, keyOf, empty, selection, pages }: TableProps<T>): ReactNode {
  const t = useWords(uiWords);
  const classOf = ({ share, end }: Column<T>): string => `${share ? "shares" : ""} ${end ? "end" : ""}`;

  function tick(name: string, keys: string[]): ReactNode {
    if (!selection) return null;
    const isOn = keys.every((key) => selection.keys.has(key));
    const others = [...selection.keys].filter((key) => !keys.includes(key));
    const toggle = (): void => selection.onChange(new Set(isOn ? others : [...others, ...keys]));
    return <input type="checkbox" aria-label={name} checked={isOn} onChange={toggle} />;
  }

  return (
    <>
      {rows.length === 0 ? (
        empty
      ) : (
        <div className="table-scroll">
          <table className="table" aria-label={label}>
            <thead>
              <tr>
                {selection && <th className="tick">{tick(t.selectAll, rows.map(keyOf))}</th>}
                {columns.map((column) => (
                  <th
                    key={column.header}
                    className={classOf(column)}
                    style={{ width: column.share && `${column.share}%` }}
                  >
                    {column.hidesHeader ? <span className="unseen">{column.header}</span> : column.header}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map((row) => (
                <tr key={keyOf(row)} data-selected={selection?.keys.has(keyOf(row))}>
                  {selection && <td className="tick">{tick(t.selectRow(keyOf(row)), [keyOf(row)])}</td>}
                  {columns.map((column) => (
                    <td key={column.header} className={classOf(column)}>
                      {column.cell(row)}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {pages && <Pager {...pages} />}
    </>
  );
}

interface PagerProps {
  paging: Paging;
  totalHits: number;
  totalHitsCapped?: boolean;
}

function Pager({ paging: { start, size, page, goTo }, totalHits, totalHitsCapped }: PagerProps): ReactNode {
  const t = useWords(uiWords);
  const locale = useLocale();
  const format = (count: number): string => count.toLocaleString(locale);
  const lastPage = Math.max(1, Math.ceil(totalHits / size));
  if (page === 1 && lastPage === 1) return null;

  const total = format(totalHits) + (totalHitsCapped ? "+" : "");
  return (
    <nav className="pager row" aria-label={t.pages}>
      {start < totalHits && (
        <span className="muted small number">
          {t.range(format(start + 1), format(Math.min(start + size, totalHits)), total)}
        </span>
      )}
      <IconButton
        icon={ChevronLeft}
        label={t.previousPage}
        disabled={page === 1}
        onClick={() => goTo(Math.min(page - 1, lastPage))}
      />
      <IconButton icon={ChevronRight} label={t.nextPage} disabled={page >= lastPage} onClick={() => goTo(page + 1)} />
    </nav>
  );
}
