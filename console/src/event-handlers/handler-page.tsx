import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import type { Binding } from "../drafts/binding.ts";
import { Flag, Lines, Text } from "../drafts/fields.tsx";
import { FormPage } from "../drafts/form-page.tsx";
import { Group } from "../drafts/owner.tsx";
import { useHooks } from "../events/queries.ts";
import { everyStep, listIn, outline, textIn } from "../graph/outline.ts";
import type { WorkflowDef } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/page.tsx";
import { handlerWords } from "../words/event-handlers.ts";
import { uiWords } from "../words/ui.ts";
import { useWorkflows } from "../workflows/queries.ts";
import { ActionCard } from "./action-card.tsx";
import { FlowCard } from "./flow-card.tsx";
import { definitions } from "./handlers.ts";

const NEW_ACTION = { action: "start_workflow", start_workflow: {} };
const BLANK = { name: "", event: "", active: true, actions: [NEW_ACTION] };
const OWN_EVENTS = ["run_ended", "schedule_saved", "schedule_paused", "schedule_resumed", "schedule_deleted"].map(
  (name) => `downbeat:${name}`,
);

function eventsOf({ name, tasks }: WorkflowDef): string[] {
  return everyStep([outline(tasks)])
    .filter(({ type }) => type === "EVENT")
    .map(({ ref, task }) => `conductor:${name}:${textIn(task.sink).replace(/^conductor:?/, "") || ref}`);
}

function Fields({ of, isNew }: { of: Binding; isNew: boolean }): ReactNode {
  const t = useWords(handlerWords);
  const ui = useWords(uiWords);
  const { at } = of;
  const events = [
    ...(useWorkflows().data ?? []).flatMap(eventsOf),
    ...(useHooks().data ?? []).map(({ name }) => `webhook:${name}`),
    ...OWN_EVENTS,
  ];
  const actions = listIn(at("actions").value);
  return (
    <>
      <Card>
        <div className="columns">
          <Text of={at("name")} label={ui.name} readOnly={!isNew} />
          <Lines of={at("description")} label={ui.description} />
          <Group of={at("group")} />
        </div>
        <Text mono of={at("event")} {...t.event} suggestions={events} />
        <Lines mono of={at("condition")} {...t.condition} />
        <Flag of={at("active")} label={t.on} />
      </Card>
      {actions.map((_, index) => (
        <ActionCard key={index} of={at("actions", index)} title={t.numbered(index + 1)} />
      ))}
      <div>
        <Button icon={Plus} onClick={() => at("actions", actions.length).set(NEW_ACTION)}>
          {t.addAction}
        </Button>
      </div>
      <FlowCard of={of} />
    </>
  );
}

export function Component(): ReactNode {
  const t = useWords(handlerWords);
  return (
    <FormPage
      parent={{ to: "/event-handlers", label: t.eventHandlers }}
      newTitle={t.create}
      deleteBody={t.deleteBody}
      blank={BLANK}
      resource={definitions}
    >
      {(handler, isNew) => <Fields of={handler} isNew={isNew} />}
    </FormPage>
  );
}
