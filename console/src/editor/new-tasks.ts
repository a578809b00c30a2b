/** What a task of each type starts as. */
import type { TaskType } from "../graph/task-types.tsx";
import type { JsonObject, TaskDef } from "../sdk.ts";
import type { editorWords } from "../words/editor.ts";

/** Only a job makes a fan-out. */
type NewType = Exclude<TaskType, "FAN_OUT">;

export const PALETTE: Record<keyof typeof editorWords.en.groups, NewType[]> = {
  work: ["SIMPLE", "HTTP", "JOB", "SUB_WORKFLOW", "START_WORKFLOW", "DYNAMIC"],
  flow: [
    "SWITCH",
    "CONDITION",
    "FORK_JOIN",
    "FORK_JOIN_DYNAMIC",
    "DO_WHILE",
    "JOIN",
    "EXCLUSIVE_JOIN",
    "TERMINATE",
    "NOOP",
  ],
  data: ["INLINE", "JSON_JQ_TRANSFORM", "SET_VARIABLE"],
  waiting: ["WAIT", "SENSOR", "HUMAN", "EVENT", "KAFKA_PUBLISH"],
};

/** Switch and Script have replaced these, so only a search offers them. */
export const OLDER_TYPES: NewType[] = ["DECISION", "LAMBDA"];

const STARTS: Record<NewType, [name: string, fields?: JsonObject]> = {
  SIMPLE: ["task"],
  HTTP: ["http", { inputParameters: { method: "GET" } }],
  JOB: ["job"],
  SUB_WORKFLOW: ["sub_workflow"],
  START_WORKFLOW: ["start_workflow"],
  DYNAMIC: ["dynamic", { dynamicTaskNameParam: "taskName", inputParameters: { taskName: "" } }],
  SWITCH: [
    "switch",
    { evaluatorType: "value-param", expression: "value", inputParameters: { value: "" }, decisionCases: { yes: [] } },
  ],
  DECISION: ["decision", { caseValueParam: "value", inputParameters: { value: "" }, decisionCases: { yes: [] } }],
  CONDITION: ["condition", { conditions: [{ case: "yes", expression: "" }] }],
  FORK_JOIN: ["fork", { forkTasks: [[], []] }],
  FORK_JOIN_DYNAMIC: ["for_each"],
  DO_WHILE: ["loop", { loopOver: [] }],
  JOIN: ["join"],
  EXCLUSIVE_JOIN: ["exclusive_join"],
  TERMINATE: ["terminate", { inputParameters: { terminationStatus: "COMPLETED" } }],
  NOOP: ["noop"],
  INLINE: ["script", { inputParameters: { evaluatorType: "javascript", expression: "$.value", value: "" } }],
  LAMBDA: ["lambda", { inputParameters: { scriptExpression: "return $.value;", value: "" } }],
  JSON_JQ_TRANSFORM: ["transform", { inputParameters: { queryExpression: ".value", value: "" } }],
  SET_VARIABLE: ["set_variables"],
  WAIT: ["wait", { inputParameters: { duration: "10s" } }],
  SENSOR: ["sensor", { inputParameters: { http: {} } }],
  KAFKA_PUBLISH: ["to_kafka", { inputParameters: { kafka_request: {} } }],
  HUMAN: ["approval"],
  EVENT: ["publish", { sink: "conductor" }],
};

/** A fork comes with its join. */
export function newTasks(type: NewType): JsonObject[] {
  const [name, fields] = STARTS[type];
  const task = { name, taskReferenceName: name, type, ...fields };
  return type.startsWith("FORK") ? [task, ...newTasks("JOIN")] : [task];
}

const referenceFor = (name: string): string => name.replaceAll(/[^\p{L}\p{N}_]/gu, "_");

export function taskForJob(name: string): JsonObject {
  return { name, taskReferenceName: referenceFor(name), type: "JOB" };
}

export function taskFor({ name, inputKeys }: TaskDef): JsonObject {
  const inputParameters = Object.fromEntries(inputKeys.map((key) => [key, ""]));
  return { name, taskReferenceName: referenceFor(name), type: "SIMPLE", inputParameters };
}
