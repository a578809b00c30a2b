import { type JsonObject, type WorkflowDef, stringifyJson } from "../sdk.ts";

const INPUT_REFERENCE = /\$\{workflow\.input\.([\p{L}\p{N}_-]+)/gu;

/** The inputs that a workflow declares or reads. */
export function inputNames({
  inputParameters,
  tasks,
  outputParameters,
}: {
  inputParameters: string[];
  tasks?: unknown;
  outputParameters?: unknown;
}): string[] {
  const read = Array.from(stringifyJson([tasks, outputParameters]).matchAll(INPUT_REFERENCE), ([, name = ""]) => name);
  return [...new Set([...inputParameters, ...read])];
}

/** An input to fill in: each of the workflow's inputs, with its default if it has one. */
export function sampleInput(workflow: WorkflowDef): JsonObject {
  return { ...Object.fromEntries(inputNames(workflow).map((name) => [name, ""])), ...workflow.inputTemplate };
}
