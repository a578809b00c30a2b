/** The places where one task names another. */
import { dagOf, reachedFrom } from "../graph/dag.ts";
import { type Branch, type Step, everyStep, listIn, objectIn, outline, textIn } from "../graph/outline.ts";
import { startsWith, withValue } from "../drafts/json-paths.ts";
import { type Json, type JsonObject, type TaskDef, isJsonObject } from "../sdk.ts";
import { inputNames } from "../workflows/sample-input.ts";
import { withEachWant } from "./dag-edits.ts";

export const JOIN_LISTS = ["joinOn", "defaultExclusiveJoinTask"];

const KNOWN_OUTPUTS: Record<string, string[] | undefined> = {
  HTTP: ["response.body", "response.statusCode"],
  INLINE: ["result"],
  LAMBDA: ["result"],
  JSON_JQ_TRANSFORM: ["result", "resultList"],
  DO_WHILE: ["loopItem", "iteration"],
  CONDITION: ["selectedCase"],
  START_WORKFLOW: ["workflowId"],
};
const WITHOUT_OUTPUT = ["SWITCH", "DECISION", "FORK_JOIN", "FORK_JOIN_DYNAMIC", "SET_VARIABLE", "NOOP", "TERMINATE"];

export const stepsOf = (definition: JsonObject): Step[] => everyStep([outline(definition.tasks)]);

function mapTexts(value: Json, change: (text: string) => string): Json {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (!isJsonObject(value)) return value;
  // The expressions in an embedded workflow are about its own tasks.
  const isForeign = (key: string, field: Json): boolean => /^workflowDef(?:inition)?$/.test(key) && isJsonObject(field);
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [key, isForeign(key, field) ? field : mapTexts(field, change)]),
  );
}

/** Points every `${from…}`, edge, join and loop condition at `to`. `$${` is a literal, and stays. */
export function redirected(definition: JsonObject, from: string, to: string): JsonObject {
  const name = from.replaceAll(/[$()*+.?[\\\]^{|}]/g, String.raw`\$&`);
  const inExpression = new RegExp(String.raw`(?<=(?<!\$)\$\{\s*)${name}(?=\s*[.[}])`, "g");
  const inScript = new RegExp(String.raw`\$(?:\.${name}(?![\p{L}\p{N}_$])|\[(['"])${name}\1\])`, "gu");
  const member = /^[\p{L}_$][\p{L}\p{N}_$]*$/u.test(to) ? `$.${to}` : `$[${JSON.stringify(to)}]`;

  let result = mapTexts(definition, (text) => text.replace(inExpression, () => to)) as JsonObject;
  for (const { task, path } of stepsOf(result)) {
    for (const key of JOIN_LISTS.filter((list) => listIn(task[list]).includes(from))) {
      const refs = (task[key] as Json[]).map((ref) => (ref === from ? to : ref));
      result = withValue(result, [...path, key], refs);
    }
    // A condition sees the loop and its own tasks under their references, and its inputs under their names.
    const seesTask = stepsOf({ tasks: [task] }).some(({ ref }) => ref === from || ref === to);
    if (typeof task.loopCondition === "string" && seesTask) {
      const condition = task.loopCondition.replace(inScript, () => member);
      result = withValue(result, [...path, "loopCondition"], condition);
    }
  }
  return withEachWant(result, (want) => (want.task === from ? { ...want, task: to } : want));
}

/** The tasks that can have run before a place is reached, which those in the other branches around it have not. */
export function stepsBefore({ steps }: Branch, target: Step): Step[] {
  const index = steps.findIndex(({ path }) => startsWith(target.path, path));
  const holder = steps[index];
  const earlier = everyStep([{ path: [], steps: steps.slice(0, index) }]);
  if (!holder || holder.id === target.id) return earlier;
  const inner = holder.branches.find(({ path }) => startsWith(target.path, path));
  return [...earlier, holder, ...(inner ? stepsBefore(inner, target) : [])];
}

/** The top of a workflow as one task sees it: of a DAG, only the nodes upstream of it, and then its own. */
function wayTo({ dag: isDag, tasks }: JsonObject, target: Step): Branch {
  const root = outline(tasks);
  if (isDag !== true) return root;
  const dag = dagOf(root.steps);
  const node = dag.nodeAround(target);
  const edges = dag.edges.map((edge) => ({ ...edge, from: edge.to, downstream: edge.upstream }));
  const nodes = node ? [...reachedFrom({ ...dag, edges }, node).keys()].toReversed() : [];
  return { ...root, steps: [...new Set(nodes.flatMap(({ first, last }) => [first, last]))] };
}

/** What a task may read, the nearest first; without a task, what the workflow's output may. */
export function referencesFor(definition: JsonObject, step: Step | undefined, taskDefs: readonly TaskDef[]): string[] {
  const before = step ? stepsBefore(wayTo(definition, step), step) : stepsOf(definition);
  const outputs = before
    .filter(({ type }) => !WITHOUT_OUTPUT.includes(type))
    .toReversed()
    .flatMap(({ ref, name, type }) => {
      const keys = KNOWN_OUTPUTS[type] ?? taskDefs.find((taskDef) => taskDef.name === name)?.outputKeys ?? [];
      return [...keys.map((key) => `${ref}.output.${key}`), `${ref}.output`];
    });
  const variables = [
    definition.variables,
    ...before.filter(({ type }) => type === "SET_VARIABLE").map(({ task }) => task.inputParameters),
  ].flatMap((values) => Object.keys(objectIn(values)));
  const inputs = inputNames({ ...definition, inputParameters: listIn(definition.inputParameters).map(textIn) });
  return [
    ...new Set([
      ...inputs.map((name) => `workflow.input.${name}`),
      ...outputs,
      ...variables.map((name) => `workflow.variables.${name}`),
      "workflow.input",
      "workflow.workflowId",
    ]),
  ];
}
