import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Overview } from "../sdk.ts";
import { useLocale, useWords } from "../shell/preferences.ts";
import { Card } from "../ui/page.tsx";
import { formatTime } from "../ui/time.tsx";
import { homeWords } from "../words/home.ts";
import { uiWords } from "../words/ui.ts";
import { type Tally, localTime, tally } from "./outcomes.ts";

const DAYS_AGO = [6, 5, 4, 3, 2, 1, 0];
const BAR_HOURS = 4;
const HOURS = Array.from({ length: 24 / BAR_HOURS }, (_, index) => index * BAR_HOURS);
/** From the foot of a bar up: failures stand on the baseline, where they are easiest to compare. */
const SERIES = [
  { key: "failed", status: "FAILED", tone: "red" },
  { key: "terminated", status: "TERMINATED", tone: "grey" },
  { key: "completed", status: "COMPLETED", tone: "green" },
] as const;

/** A round number that is no less, and whose half is whole. */
function ceiling(most: number): number {
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(most / 2.5)));
  return Math.max(1, Math.ceil(most / unit)) * unit;
}

export function Trend({ outcomes }: Pick<Overview, "outcomes">): ReactNode {
  const t = useWords(homeWords);
  const { statuses } = useWords(uiWords);
  const locale = useLocale();
  const days = DAYS_AGO.map((ago) => ({
    from: localTime(ago),
    before: localTime(ago - 1),
    bars: HOURS.map((hour) => ({
      at: localTime(ago, hour),
      ...tally(outcomes, localTime(ago, hour), localTime(ago, hour + BAR_HOURS)),
    })),
  }));
  const top = ceiling(Math.max(...days.flatMap(({ bars }) => bars.map(({ total }) => total))));
  const inWords = (sum: Tally): string =>
    SERIES.map(({ key, status }) => `${statuses[status]} ${sum[key].toLocaleString(locale)}`).join(", ");
  const dayName = new Intl.DateTimeFormat(locale, { weekday: "short", month: "numeric", day: "numeric" });
  const compact = new Intl.NumberFormat(locale, { notation: "compact" });

  const legend = SERIES.toReversed().map(({ status, tone }) => (
    <span key={status} className="legend row muted small">
      <i data-tone={tone} /> {statuses[status]}
    </span>
  ));
  return (
    <Card title={t.trend} actions={legend} className="trend-card">
      <div className="trend">
        <div className="trend-scale muted number" aria-hidden>
          {[top, top / 2, 0].map((count) => (
            <span key={count}>{compact.format(count)}</span>
          ))}
        </div>
        {days.map(({ from, before, bars }) => (
          <Link key={from} className="trend-day" to={`/runs?from=${from}&to=${before - 1}`}>
            <span className="trend-bars">
              {bars.map((bar) => (
                <span key={bar.at} title={`${formatTime(bar.at).slice(0, -3)}\n${inWords(bar)}`}>
                  {SERIES.map(
                    ({ key, tone }) =>
                      bar[key] > 0 && <i key={key} data-tone={tone} style={{ height: `${(100 * bar[key]) / top}%` }} />,
                  )}
                </span>
              ))}
            </span>
            <span className="clip">{dayName.format(from)}</span>
            <span className="unseen">{inWords(tally(outcomes, from, before))}</span>
          </Link>
        ))}
      </div>
    </Card>
  );
}
