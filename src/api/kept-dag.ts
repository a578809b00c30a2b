/** Conductor's clients drop `dag` and each task's `dependsOn` on a round trip, which would turn a DAG into a sequence. */
import { refuseNearMisses } from "../model/fields.ts";
import { type Json, type JsonObject, isJsonObject } from "../model/json.ts";
import { isUsableWithin } from "../model/owner.ts";
import type { Call } from "./call.ts";
import type { Services } from "./services.ts";

const TASK_FIELDS = ["dependsOn", "conditions"] as const;

export async function withKeptDag({ catalog }: Services, { scope }: Call, given: JsonObject): Promise<JsonObject> {
  const { name, version = 1, tasks } = given;
  if (typeof name !== "string" || !Array.isArray(tasks)) return given;
  for (const task of tasks) if (isJsonObject(task)) refuseNearMisses(task, TASK_FIELDS);
  if (Object.hasOwn(given, "dag") || /[\p{Cc}\p{Cs}]/u.test(name)) return given;

  const same = Number.isInteger(version)
    ? await catalog.find(scope.namespace, "workflow", name, Number(version))
    : undefined;
  const stored = same ?? (await catalog.find(scope.namespace, "workflow", name));
  if (!stored?.dag || !isUsableWithin(scope, stored)) return given;
  const byRef = new Map<Json | undefined, object>(
    stored.tasks.map(({ taskReferenceName, dependsOn, conditions }) => [taskReferenceName, { dependsOn, conditions }]),
  );
  const kept = tasks.map((task) => (isJsonObject(task) ? { ...byRef.get(task.taskReferenceName), ...task } : task));
  return { ...given, dag: true, tasks: kept };
}
