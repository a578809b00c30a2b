import type { Recipient, Rule, Silence } from "./alert.ts";
import type { Calendar } from "./calendar.ts";
import type { EventHandler } from "./event-handler.ts";
import type { Hook } from "./event.ts";
import type { Job } from "./job.ts";
import type { RetryScene } from "./retry-scene.ts";
import type { TaskDef } from "./task-def.ts";
import type { WorkflowDef } from "./workflow-def.ts";

/** What users define and the server only reads. A schedule is not among them: it has a life of its own. */
export interface DefinitionOf {
  workflow: WorkflowDef;
  task: TaskDef;
  eventHandler: EventHandler;
  calendar: Calendar;
  hook: Hook;
  job: Job;
  retryScene: RetryScene;
  alertRecipient: Recipient;
  alertRule: Rule;
  alertSilence: Silence;
}

export type DefinitionKind = keyof DefinitionOf;

export interface DefinitionKey<Kind extends DefinitionKind = DefinitionKind> {
  namespace: string;
  kind: Kind;
  name: string;
  /** Only workflows have versions; the other kinds are stored under 0. */
  version: number;
}

export const DEFINITION_LABELS: Record<DefinitionKind, string> = {
  workflow: "Workflow definition",
  task: "Task definition",
  eventHandler: "Event handler",
  calendar: "Calendar",
  hook: "Hook",
  job: "Job",
  retryScene: "Retry scene",
  alertRecipient: "Alert recipient",
  alertRule: "Alert rule",
  alertSilence: "Alert silence",
};
