import type { ReactNode } from "react";
import { useLocale, useWords } from "../shell/preferences.ts";
import { createStore, useStore } from "../shell/store.ts";
import { uiWords } from "../words/ui.ts";

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
] as const;

const clock = createStore(Date.now());
setInterval(() => clock.set(Date.now()), 1000);

/** The time, renewed every second. */
export function useNow(): number {
  return useStore(clock);
}

const formats = new Map<string | undefined, Intl.DateTimeFormat>();

/** `2027-01-31 09:00:00`, which reads the same in every language, in a zone or else the reader's. */
export function formatTime(at: number, timeZone?: string): string {
  // Swedish is the locale whose short form is ISO 8601.
  const format =
    formats.get(timeZone) ?? new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "medium", timeZone });
  formats.set(timeZone, format);
  return format.format(at);
}

/** The two largest units: `340ms`, `2.5s`, `3m 20s`. */
export function formatDuration(ms: number, units: typeof uiWords.en.units): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}${units.millisecond}`;
  if (ms < 10_000) return `${Math.floor(ms / 100) / 10}${units.second}`;
  const first = UNITS.findIndex(([, size]) => ms >= size);
  return UNITS.slice(first, first + 2)
    .map(([unit, size], index) => [Math.floor((index ? ms % (UNITS[first]?.[1] ?? 1) : ms) / size), unit] as const)
    .filter(([count]) => count > 0)
    .map(([count, unit]) => `${count}${units[unit]}`)
    .join(" ");
}

function Relative({ at }: { at: number }): ReactNode {
  const locale = useLocale();
  const { justNow } = useWords(uiWords);
  const ahead = at - useNow();
  const unit = UNITS.find(([, size]) => Math.abs(ahead) >= size);
  return unit ? new Intl.RelativeTimeFormat(locale).format(Math.round(ahead / unit[1]), unit[0]) : justNow;
}

interface TimeProps {
  /** Epoch milliseconds or ISO 8601. The API's 0 means "not yet". */
  at: number | string | undefined;
  /** "5 minutes ago", with the full time on hover. */
  relative?: boolean;
  zone?: string;
}

export function Time({ at, relative, zone }: TimeProps): ReactNode {
  if (!at) return <span className="muted">–</span>;
  const date = new Date(at);
  const full = formatTime(date.getTime(), zone);
  return (
    <time dateTime={date.toISOString()} title={relative ? full : date.toISOString()}>
      {relative ? <Relative at={date.getTime()} /> : full}
    </time>
  );
}

export function Duration({ ms }: { ms: number }): ReactNode {
  return <span className="number">{formatDuration(ms, useWords(uiWords).units)}</span>;
}

/** How long something has been going on. */
export function Elapsed({ since }: { since: number }): ReactNode {
  return <Duration ms={useNow() - since} />;
}
