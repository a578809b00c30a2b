import "../jobs/jobs.css";

import { useQuery } from "@tanstack/react-query";
import { MailX, Pencil, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useParams } from "react-router";
import { api } from "../api.ts";
import { WorkName, useServingFacts } from "../jobs/work.tsx";
import { paths } from "../paths.ts";
import type { RetrySceneView } from "../sdk.ts";
import { GroupBadge } from "../session/groups.tsx";
import { Allowed } from "../session/session.ts";
import { useWords } from "../shell/preferences.ts";
import { LinkButton } from "../ui/button.tsx";
import { DialogButton } from "../ui/dialog-button.tsx";
import { Card, Facts, Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { sceneWords } from "../words/scenes.ts";
import { shellWords } from "../words/shell.ts";
import { uiWords } from "../words/ui.ts";
import { Coverage } from "../workers/coverage.tsx";
import { AddItemDialog, Items } from "./items.tsx";
import { BackoffName, RateName } from "./policy.tsx";

type Props = { scene: RetrySceneView };

function Actions({ scene: { name, group } }: Props): ReactNode {
  const t = useWords(sceneWords);
  const { edit } = useWords(uiWords);
  const { deadLetters } = useWords(shellWords);
  return (
    <>
      <LinkButton icon={MailX} to={paths.deadLettersOf(name)}>
        {deadLetters}
      </LinkButton>
      <Allowed to="define" group={group}>
        <LinkButton icon={Pencil} to={paths.editScene(name)}>
          {edit}
        </LinkButton>
      </Allowed>
      <Allowed to="operate" group={group}>
        <DialogButton kind="primary" icon={Plus} dialog={(close) => <AddItemDialog scene={name} onClose={close} />}>
          {t.addItem}
        </DialogButton>
      </Allowed>
    </>
  );
}

function Body({ scene }: Props): ReactNode {
  const t = useWords(sceneWords);
  const { name, handler, group, labels, rateLimit, onComplete } = scene;
  return (
    <>
      <Coverage {...{ handler, group, labels }} />
      <Card>
        <Facts
          across
          facts={[
            ...useServingFacts(scene),
            [t.backoff, <BackoffName scene={scene} />],
            [t.rateLimit, rateLimit && <RateName scene={scene} />],
            [t.callback, onComplete && <WorkName of={onComplete} />],
          ]}
        />
      </Card>
      <Items scene={name} />
    </>
  );
}

export function Component(): ReactNode {
  const { retryScenes } = useWords(shellWords);
  const { name = "" } = useParams();
  const query = useQuery({ queryKey: ["retry-scene", name], queryFn: () => api().retryScenes.get(name) });
  const shown = query.data;
  return (
    <Page
      title={name}
      parent={{ to: "/retry-scenes", label: retryScenes }}
      badge={<GroupBadge of={shown} />}
      subtitle={shown?.description}
      actions={shown && <Actions scene={shown} />}
    >
      <Loaded query={query}>{(scene) => <Body scene={scene} />}</Loaded>
    </Page>
  );
}
