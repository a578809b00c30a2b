/** The server fills in every default. Leaving them out again gives a definition as its author would write it. */
import { type Json, type JsonObject, isJsonObject, stringifyJson } from "../sdk.ts";

const TASK_DEFAULTS: JsonObject = {
  inputParameters: {},
  optional: false,
  permissive: false,
  startDelay: 0,
  asyncComplete: false,
  onStateChange: {},
  joinOn: [],
  defaultExclusiveJoinTask: [],
  decisionCases: {},
  defaultCase: [],
  forkTasks: [],
  loopOver: [],
};

const WORKFLOW_DEFAULTS: JsonObject = {
  schemaVersion: 2,
  inputParameters: [],
  outputParameters: {},
  inputTemplate: {},
  variables: {},
  restartable: true,
  timeoutSeconds: 0,
  timeoutPolicy: "ALERT_ONLY",
  workflowStatusListenerEnabled: false,
  enforceSchema: true,
  metadata: {},
  maskedFields: [],
};

function without(defaults: JsonObject, value: object): JsonObject {
  const isDefault = (key: string, field: unknown): boolean =>
    Object.hasOwn(defaults, key) && stringifyJson(field) === stringifyJson(defaults[key]);
  return Object.fromEntries(Object.entries(value).filter(([key, field]) => !isDefault(key, field)));
}

/** Takes a task, or lists of them to any depth. */
export function conciseTask(value: Json): Json {
  if (Array.isArray(value)) return value.map(conciseTask);
  if (!isJsonObject(value)) return value;
  const task = without(TASK_DEFAULTS, value);
  for (const key of ["defaultCase", "forkTasks", "loopOver"]) if (task[key]) task[key] = conciseTask(task[key]);
  if (isJsonObject(task.decisionCases)) {
    task.decisionCases = Object.fromEntries(
      Object.entries(task.decisionCases).map(([key, tasks]) => [key, conciseTask(tasks)]),
    );
  }
  return task;
}

export function conciseDefinition(stored: object): JsonObject {
  const { createTime: _created, updateTime: _updated, ...definition } = without(WORKFLOW_DEFAULTS, stored);
  return { ...definition, tasks: conciseTask(definition.tasks ?? []) };
}

export const printDefinition = (stored: object): string => stringifyJson(conciseDefinition(stored), 2);
