import { useSearchParams } from "react-router";
import type { Search } from "../sdk.ts";

const HOUR = 3_600_000;
export const RANGES = { "1h": HOUR, "24h": 24 * HOUR, "7d": 7 * 24 * HOUR, "30d": 30 * 24 * HOUR };
export const FAILURES = "FAILED,TIMED_OUT";

/** Each is a parameter of the address, and empty if it is not set. */
export type Filters = Record<(typeof FILTER_KEYS)[number], string>;
export const FILTER_KEYS = ["q", "workflow", "group", "status", "range", "from", "to", "top"] as const;

export function useFilters(): Filters {
  const [params] = useSearchParams();
  return Object.fromEntries(FILTER_KEYS.map((key) => [key, params.get(key) ?? ""])) as Filters;
}

/** Not `=`, to which a `*` in a name would be a wildcard. */
export const among = (field: string, values: readonly string[]): string =>
  `${field} IN (${values.map((value) => JSON.stringify(value)).join()})`;

export function searchFor({
  q,
  workflow,
  group,
  status,
  range,
  from,
  to,
  top,
}: Filters): Search & { topLevelOnly?: boolean } {
  const since = Object.hasOwn(RANGES, range) ? Date.now() - RANGES[range as keyof typeof RANGES] : Number(from);
  const clauses = [
    workflow && among("workflowType", [workflow]),
    group && among("group", [group]),
    status && among("status", status.split(",")),
    since > 0 && `startTime>=${since}`,
    Number(to) > 0 && `startTime<=${Number(to)}`,
  ];
  return {
    query: clauses.filter(Boolean).join(" AND ") || undefined,
    freeText: q.trim() || undefined,
    topLevelOnly: top ? true : undefined,
    sort: "startTime:DESC",
  };
}
