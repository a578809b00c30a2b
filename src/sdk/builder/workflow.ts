/** Writes Conductor's JSON from code, so that the compiler checks what each task takes from another. */
import { type JsonObject, isJsonObject, parseJson, stringifyJson } from "../../model/json.ts";
import type { WorkflowDefInput, WorkflowTaskInput } from "../inputs.ts";
import { type Signature, nameOf } from "../signature.ts";
import { type Fields, type Leaf, type Reference, type Template, reference } from "./reference.ts";

export type StepOptions = Partial<Omit<WorkflowTaskInput, "name" | "type" | "inputParameters">>;

type Branch = () => unknown;

function fieldsOf(value: unknown, what: string): JsonObject {
  const json = parseJson(stringifyJson(value ?? {}));
  if (isJsonObject(json)) return json;
  throw new TypeError(`${what} must be an object with its fields named, not ${stringifyJson(json)}`);
}

/** Each call adds a step after the last. */
export class Flow<Input> {
  readonly input: Reference<Input> = reference("workflow.input");
  readonly #refs = new Set(["workflow"]);
  #tasks: WorkflowTaskInput[];

  constructor(tasks: WorkflowTaskInput[]) {
    this.#tasks = tasks;
  }

  /** A task for a worker. */
  task<In = JsonObject, Out = JsonObject>(
    task: string | Signature<In, Out>,
    input: Fields<NoInfer<In>>,
    options?: StepOptions,
  ): Reference<Out> {
    return this.step({ ...options, name: nameOf(task), type: "SIMPLE", inputParameters: input });
  }

  /** A run of a job. The input is laid over the job's own. */
  job<In = JsonObject, Out = JsonObject>(
    job: string | Signature<In, Out>,
    input: Partial<Fields<NoInfer<In>>> = {},
    options?: StepOptions,
  ): Reference<Out> {
    return this.step({ ...options, name: nameOf(job), type: "JOB", inputParameters: input });
  }

  /** Such as "90s" or "1d 2h". */
  wait(duration: Template<string>, options?: StepOptions): void {
    this.step({ ...options, name: "wait", type: "WAIT", inputParameters: { duration } });
  }

  /** Runs the branches side by side, and gives what each function returns. */
  parallel<Branches extends Branch[]>(...branches: Branches): { [At in keyof Branches]: ReturnType<Branches[At]> } {
    const returned: unknown[] = [];
    const forkTasks = branches.map((branch) => this.#nested(() => returned.push(branch())));
    const joinOn = forkTasks.flatMap((tasks) => tasks.at(-1)?.taskReferenceName ?? []);
    this.step({ name: "fork", type: "FORK_JOIN", forkTasks });
    this.step({ name: "join", type: "JOIN", joinOn });
    return returned as never;
  }

  /** Takes the case whose key is the value as text. */
  choose<T extends string | number | boolean>(
    value: Leaf<T>,
    cases: Partial<Record<`${NoInfer<T>}`, Branch>>,
    otherwise?: Branch,
  ): void {
    const branches = Object.entries<Branch | undefined>(cases);
    this.step({
      name: "switch",
      type: "SWITCH",
      evaluatorType: "value-param",
      expression: "value",
      inputParameters: { value },
      decisionCases: Object.fromEntries(branches.map(([key, branch]) => [key, this.#nested(branch)])),
      defaultCase: this.#nested(otherwise),
    });
  }

  /** A task of any type, as Conductor writes it. */
  step<Out = JsonObject>(task: Omit<WorkflowTaskInput, "taskReferenceName"> & StepOptions): Reference<Out> {
    const base = task.name.replaceAll(/[^\p{L}\p{N}_]/gu, "_");
    let ref = task.taskReferenceName ?? base;
    if (!task.taskReferenceName) for (let count = 2; this.#refs.has(ref); count++) ref = `${base}_${count}`;
    this.#refs.add(ref);
    const inputParameters = fieldsOf(task.inputParameters, `The input of '${task.name}'`);
    this.#tasks.push({ ...task, taskReferenceName: ref, inputParameters });
    return reference(`${ref}.output`);
  }

  #nested(branch: Branch | undefined): WorkflowTaskInput[] {
    const outer = this.#tasks;
    const inner = (this.#tasks = []);
    branch?.();
    this.#tasks = outer;
    return inner;
  }
}

/** What `build` returns is the workflow's output. */
export function workflow<Input = JsonObject>(
  head: string | Omit<WorkflowDefInput, "tasks" | "outputParameters">,
  build: (flow: Flow<Input>) => object | void,
): WorkflowDefInput {
  const tasks: WorkflowTaskInput[] = [];
  const output = build(new Flow<Input>(tasks));
  if (output instanceof Promise) throw new TypeError("A workflow is built at once; its function must not be async");
  const fields = typeof head === "string" ? { name: head } : head;
  return fieldsOf(
    { ...fields, tasks, outputParameters: fieldsOf(output, "The workflow's output") },
    "A workflow",
  ) as never;
}
