import { hasFailed } from "../run/status.ts";
import type { Overview } from "../sdk.ts";

export interface Tally {
  completed: number;
  failed: number;
  terminated: number;
  total: number;
}

/** The runs that ended in the hours that begin in a span. */
export function tally(outcomes: Overview["outcomes"], from: number, before = Infinity): Tally {
  const sum = { completed: 0, failed: 0, terminated: 0, total: 0 };
  for (const { hour, status, count } of outcomes) {
    if (hour < from || hour >= before) continue;
    sum[status === "COMPLETED" ? "completed" : hasFailed(status) ? "failed" : "terminated"] += count;
    sum.total += count;
  }
  return sum;
}

/** Of the runs that completed or failed. It is rounded down, so that a period with a failure never reads 100%. */
export function successRate({ completed, failed }: Pick<Tally, "completed" | "failed">): string {
  return completed + failed > 0 ? `${Math.floor((1000 * completed) / (completed + failed)) / 10}%` : "–";
}

/** A time by the reader's clock, some days before today. Days are not all as long. */
export function localTime(daysAgo: number, hour = 0): number {
  const today = new Date();
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() - daysAgo, hour).getTime();
}
