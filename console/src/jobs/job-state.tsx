import { Hand, Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api.ts";
import { StateBadge } from "../schedules/schedule-state.tsx";
import type { JobView } from "../sdk.ts";
import { useMay } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { useAction } from "../ui/action.ts";
import { Badge } from "../ui/badge.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { jobWords } from "../words/jobs.ts";
import { runWords } from "../words/run.ts";
import { scheduleWords } from "../words/schedules.ts";

export function JobBadge({ job }: { job: JobView }): ReactNode {
  const { onDemand } = useWords(jobWords);
  return job.schedule ? <StateBadge schedule={job} /> : <Badge icon={Hand}>{onDemand}</Badge>;
}

export function PauseJobButton({ job, small }: { job: JobView; small?: boolean }): ReactNode {
  const t = useWords(scheduleWords);
  const { pauseHint } = useWords(jobWords);
  const { pause, resume } = useWords(runWords);
  const { name, paused, group, schedule } = job;
  const { run, busy } = useAction({
    call: (resumes: boolean) => (resumes ? api().jobs.resume(name) : api().jobs.pause(name)),
    done: (_, resumes) => (resumes ? t.resumed(name) : t.paused(name)),
  });
  if (!useMay()("operate", group) || !schedule) return null;
  const [label, icon] = paused ? [resume, Play] : [pause, Pause];
  const props = { icon, busy, onClick: () => run(paused) };
  if (small) return <IconButton small label={`${label} ${name}`} {...props} />;
  return (
    <Button title={paused ? undefined : pauseHint} {...props}>
      {label}
    </Button>
  );
}
