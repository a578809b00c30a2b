/** What the routes of every kind of definition share: checking one, and saving it. */
import { CATALOG, type Difference, type Edit } from "../engine/catalog.ts";
import { evaluatorProblem, isJavaScript } from "../engine/scripts.ts";
import { schemaProblems } from "../engine/validation.ts";
import { type Problem, invalid, within } from "../model/errors.ts";
import type { EventHandler } from "../model/event-handler.ts";
import type { Owner } from "../model/owner.ts";
import type { TaskDef } from "../model/task-def.ts";
import { catalogId } from "../runtime/catalog.ts";
import type { Services } from "./services.ts";

export function edit({ runtime }: Services, owner: Owner, ...edits: Edit[]): Promise<Difference[]> {
  return runtime.send(CATALOG, catalogId(owner.namespace), "edit", { owner, edits });
}

/** Checks each item of a list, and returns the warnings. Paths begin with the item's place, as in `workflows[2]`. */
export async function checkEach<T>(
  list: string,
  items: readonly T[],
  check: (item: T) => Promise<Problem[]> | Problem[],
): Promise<Problem[]> {
  const warnings: Problem[] = [];
  for (const [index, item] of items.entries()) {
    const place = `${list}[${index}]`;
    try {
      for (const { path, message } of await check(item)) warnings.push({ path: `${place}.${path}`, message });
    } catch (error) {
      throw within(place, error);
    }
  }
  return warnings;
}

export function checkTaskDef(definition: TaskDef): Problem[] {
  const problems = schemaProblems(definition);
  if (problems.length > 0) throw invalid(problems);
  return [];
}

export async function checkEventHandler(
  { catalog }: Services,
  { condition, evaluatorType, event }: EventHandler,
): Promise<Problem[]> {
  if (condition?.trim()) {
    const evaluator = evaluatorType || undefined;
    const unknown = evaluatorProblem(evaluator);
    if (unknown) throw invalid([{ path: "evaluatorType", message: unknown }]);
    const message =
      isJavaScript(evaluator) && (await catalog.scriptProblem({ language: "javascript", source: condition }));
    if (message) throw invalid([{ path: "condition", message }]);
  }
  const message = "is never published: Downbeat's events are named conductor:WORKFLOW:NAME";
  return /^conductor:.+:./s.test(event) ? [] : [{ path: "event", message }];
}
