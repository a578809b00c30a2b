import { Play, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useNavigate } from "react-router";
import { api } from "../api.ts";
import { WorkflowGraph } from "../graph/workflow-graph.tsx";
import { paths } from "../paths.ts";
import { useWords } from "../shell/preferences.ts";
import { useAction } from "../ui/action.ts";
import { Button, LinkButton } from "../ui/button.tsx";
import { Card } from "../ui/page.tsx";
import { homeWords } from "../words/home.ts";
import { workflowWords } from "../words/workflows.ts";
import { EXAMPLE_INPUT, exampleWorkflow } from "./example.ts";

export function Welcome(): ReactNode {
  const t = useWords(homeWords);
  const { newWorkflow } = useWords(workflowWords);
  const navigate = useNavigate();
  const workflow = exampleWorkflow(t.exampleDescription);
  const tryIt = useAction({
    async call() {
      await api().workflows.save(workflow);
      return api().runs.start({ name: workflow.name, input: EXAMPLE_INPUT });
    },
    onDone: (id) => navigate(paths.run(id)),
  });

  return (
    <Card flush className="welcome">
      <div className="stack">
        <h2>{t.welcome}</h2>
        <p className="muted">{t.welcomeBody}</p>
        <div className="row wrap">
          <Button kind="primary" icon={Play} busy={tryIt.busy} onClick={() => tryIt.run()}>
            {t.runExample}
          </Button>
          <LinkButton icon={Plus} to={paths.newWorkflow}>
            {newWorkflow}
          </LinkButton>
        </div>
      </div>
      <WorkflowGraph tasks={workflow.tasks} />
    </Card>
  );
}
