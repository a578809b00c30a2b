import { z } from "zod";
import { emptyPayload, flag, groupField, integer, lenient, name } from "./fields.ts";
import { taskToDomainSchema } from "./workflow-def.ts";

const text = z.string().optional();

const taskDetailsSchema = lenient({
  workflowId: text,
  taskRefName: text,
  taskId: text,
  output: emptyPayload,
  reasonForIncompletion: text,
});

const actionFields = {
  start_workflow: lenient({
    name: z.string().min(1),
    version: integer(0).optional(),
    correlationId: text,
    input: emptyPayload,
    taskToDomain: taskToDomainSchema.optional(),
  }).optional(),
  complete_task: taskDetailsSchema.optional(),
  fail_task: taskDetailsSchema.optional(),
  terminate_workflow: lenient({ workflowId: z.string(), terminationReason: text }).optional(),
  update_workflow_variables: lenient({
    workflowId: z.string(),
    variables: emptyPayload,
    appendArray: flag.optional(),
  }).optional(),
};

const actionSchema = lenient({
  action: z.object(actionFields).keyof(),
  expandInlineJSON: flag.default(false),
  ...actionFields,
}).superRefine((action, context) => {
  if (!action[action.action]) context.addIssue({ code: "custom", path: [action.action], message: "is required" });
});
export type EventAction = z.output<typeof actionSchema>;

export const eventHandlerSchema = lenient({
  name,
  event: z.string().min(1),
  description: text,
  condition: text,
  evaluatorType: text,
  actions: z.array(actionSchema).min(1, "must hold at least one action"),
  active: flag.default(false),
  ...groupField,
}).meta({ id: "EventHandler" });
export type EventHandler = z.output<typeof eventHandlerSchema>;

/** A message for which a handler's condition or one of its actions failed. */
export interface HandlerProblem {
  time: number;
  messageId: string;
  reason: string;
}
