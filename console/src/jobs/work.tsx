/** What a job or a retry scene runs, as other pages show it. */
import { Cog, Globe, SquareTerminal } from "lucide-react";
import type { ReactNode } from "react";
import type { JobView, RetrySceneView } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { Duration } from "../ui/time.tsx";
import { jobWords } from "../words/jobs.ts";
import { servingWords } from "../words/serving.ts";
import { LabelBadges } from "../workers/labels.tsx";

type Work = Pick<JobView, "handler" | "http" | "command">;

export function WorkName({ of: { handler, http, command } }: { of: Work }): ReactNode {
  const { kinds } = useWords(servingWords);
  const [Icon, kind, text] = http
    ? [Globe, kinds.http, [http.method, http.uri].filter(Boolean).join(" ")]
    : command === undefined
      ? [Cog, kinds.handler, handler]
      : [SquareTerminal, kinds.command, command];
  return (
    <span className="row work-name" title={text}>
      <Icon className="muted" role="img" aria-hidden={false} aria-label={kind} />
      <code className="clip">{text}</code>
    </span>
  );
}

export function ModeName({ job: { mode, shards } }: { job: JobView }): ReactNode {
  const t = useWords(jobWords);
  return shards === undefined ? t.modes[mode] : t.shardCount(Array.isArray(shards) ? shards.length : shards);
}

export function useServingFacts(served: JobView | RetrySceneView): [label: string, value: ReactNode][] {
  const t = useWords(servingWords);
  const { routing, labels = {}, timeoutSeconds, retryCount } = served;
  return [
    [t.work, <WorkName of={served} />],
    [t.routing.label, routing && t.routing.options[routing]],
    [t.labels.label, Object.keys(labels).length > 0 && <LabelBadges labels={labels} />],
    [t.timeoutFact, timeoutSeconds > 0 && <Duration ms={timeoutSeconds * 1000} />],
    [t.retries.label, retryCount > 0 && retryCount],
  ];
}
