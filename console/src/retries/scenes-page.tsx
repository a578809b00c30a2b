import "../jobs/jobs.css";

import { Plus, Repeat2 } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { WorkName } from "../jobs/work.tsx";
import { paths } from "../paths.ts";
import type { RetrySceneView } from "../sdk.ts";
import { useGroupColumn } from "../session/groups.tsx";
import { useMay } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { LinkButton } from "../ui/button.tsx";
import { NamedList } from "../ui/named-list.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import type { Column } from "../ui/table.tsx";
import { sceneWords } from "../words/scenes.ts";
import { servingWords } from "../words/serving.ts";
import { shellWords } from "../words/shell.ts";
import { uiWords } from "../words/ui.ts";
import { BackoffName, RateName } from "./policy.tsx";
import { useScenes } from "./queries.ts";

export function Component(): ReactNode {
  const t = useWords(sceneWords);
  const ui = useWords(uiWords);
  const s = useWords(servingWords);
  const { retryScenes } = useWords(shellWords);
  const query = useScenes();

  const columns: Column<RetrySceneView>[] = [
    {
      header: ui.name,
      share: 26,
      cell: ({ name, description }) => (
        <>
          <Link to={paths.scene(name)}>{name}</Link>
          <div className="muted small clip">{description}</div>
        </>
      ),
    },
    { header: s.work, share: 28, cell: (scene) => <WorkName of={scene} /> },
    ...useGroupColumn(query.data),
    { header: s.retries.label, end: true, cell: ({ retryCount }) => retryCount },
    { header: t.backoff, share: 26, cell: (scene) => <BackoffName scene={scene} /> },
    { header: t.rateLimit, cell: (scene) => <RateName scene={scene} /> },
  ];
  const create = useMay()("define") && (
    <LinkButton kind="primary" icon={Plus} to="/new-retry-scene">
      {t.create}
    </LinkButton>
  );
  return (
    <Page title={retryScenes} actions={create}>
      <NamedList
        label={retryScenes}
        {...{ query, columns }}
        empty={<Empty icon={Repeat2} title={t.none} hint={t.noneHint} />}
      />
    </Page>
  );
}
