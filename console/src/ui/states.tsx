import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Info, type LucideIcon, SearchX, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useWords } from "../shell/preferences.ts";
import { uiWords } from "../words/ui.ts";
import type { Tone } from "./badge.tsx";
import { Button } from "./button.tsx";

interface EmptyProps {
  icon: LucideIcon;
  tone?: Tone;
  title: string;
  hint?: string;
  /** What to do about it: buttons. */
  children?: ReactNode;
}

export function Empty({ icon: Icon, tone = "accent", title, hint, children }: EmptyProps): ReactNode {
  return (
    <div className="state" data-tone={tone} role={tone === "red" ? "alert" : undefined}>
      <span className="state-icon">
        <Icon />
      </span>
      <strong>{title}</strong>
      {hint && <p>{hint}</p>}
      {children && <div className="row">{children}</div>}
    </div>
  );
}

export function NoMatches(): ReactNode {
  const t = useWords(uiWords);
  return <Empty icon={SearchX} tone="grey" title={t.noMatches} hint={t.noMatchesHint} />;
}

export function Loading(): ReactNode {
  return (
    <div className="skeleton stack" role="status" aria-busy aria-label={useWords(uiWords).loading}>
      <i />
      <i />
      <i />
      <i />
    </div>
  );
}

export function Notice({ tone = "blue", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  const Icon = tone === "red" ? CircleAlert : tone === "amber" ? TriangleAlert : Info;
  return (
    <div className="notice" data-tone={tone} role={tone === "red" ? "alert" : "status"}>
      <Icon />
      <div className="grow">{children}</div>
    </div>
  );
}

/** Shows a query's data, or that it is loading, or why it failed. Data that could not be refreshed stays, with a warning. */
export function Loaded<T>({
  query,
  children,
}: {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}): ReactNode {
  const t = useWords(uiWords);
  if (query.data !== undefined) {
    return (
      <>
        {query.error && <Notice tone="amber">{t.refreshFailed(query.error.message)}</Notice>}
        {children(query.data)}
      </>
    );
  }
  if (!query.error) return <Loading />;
  return (
    <Empty icon={CircleAlert} tone="red" title={t.loadFailed} hint={query.error.message}>
      <Button onClick={() => void query.refetch()}>{t.tryAgain}</Button>
    </Empty>
  );
}
