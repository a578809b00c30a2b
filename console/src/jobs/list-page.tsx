import "./jobs.css";

import { BriefcaseBusiness, Plus, Zap } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { paths } from "../paths.ts";
import { HeldNotice, REFRESH_MS } from "../schedules/global-pause.tsx";
import type { JobView } from "../sdk.ts";
import { useGroupColumn } from "../session/groups.tsx";
import { Allowed, useMay } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { LinkButton } from "../ui/button.tsx";
import { DialogButton } from "../ui/dialog-button.tsx";
import { NamedList } from "../ui/named-list.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import type { Column } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { jobWords } from "../words/jobs.ts";
import { runsWords } from "../words/runs.ts";
import { scheduleWords } from "../words/schedules.ts";
import { servingWords } from "../words/serving.ts";
import { shellWords } from "../words/shell.ts";
import { uiWords } from "../words/ui.ts";
import { JobBadge, PauseJobButton } from "./job-state.tsx";
import { useJobs } from "./queries.ts";
import { RunJobDialog } from "./run-job-dialog.tsx";
import { ModeName, WorkName } from "./work.tsx";

function RowButtons({ job }: { job: JobView }): ReactNode {
  const label = useWords(scheduleWords).runNowTitle(job.name);
  return (
    <div className="row row-buttons">
      <PauseJobButton small job={job} />
      <Allowed to="operate" group={job.group}>
        <DialogButton
          small
          kind="quiet"
          icon={Zap}
          aria-label={label}
          title={label}
          dialog={(close) => <RunJobDialog job={job} onClose={close} />}
        />
      </Allowed>
    </div>
  );
}

export function Component(): ReactNode {
  const t = useWords(jobWords);
  const ui = useWords(uiWords);
  const { when, next } = useWords(scheduleWords);
  const { work } = useWords(servingWords);
  const { status } = useWords(runsWords);
  const { jobs } = useWords(shellWords);
  const query = useJobs(REFRESH_MS);

  const columns: Column<JobView>[] = [
    {
      header: ui.name,
      share: 22,
      cell: ({ name, description }) => (
        <>
          <Link to={paths.job(name)}>{name}</Link>
          <div className="muted small clip">{description}</div>
        </>
      ),
    },
    { header: work, share: 22, cell: (job) => <WorkName of={job} /> },
    ...useGroupColumn(query.data),
    { header: t.mode, cell: (job) => <ModeName job={job} /> },
    { header: when, share: 20, cell: ({ inWords }) => <span title={inWords}>{inWords}</span> },
    { header: status, cell: (job) => <JobBadge job={job} /> },
    { header: next, cell: ({ nextRunTime }) => <Time relative at={nextRunTime} /> },
    { header: ui.actions, hidesHeader: true, end: true, cell: (job) => <RowButtons job={job} /> },
  ];
  const create = useMay()("define") && (
    <LinkButton kind="primary" icon={Plus} to="/new-job">
      {t.create}
    </LinkButton>
  );
  return (
    <Page title={jobs} actions={create}>
      <HeldNotice />
      <NamedList
        label={jobs}
        {...{ query, columns }}
        empty={<Empty icon={BriefcaseBusiness} title={t.none} hint={t.noneHint} />}
      />
    </Page>
  );
}
