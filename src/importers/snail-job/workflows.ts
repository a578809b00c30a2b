/** Snail Job's nested forks and decisions, as a DAG of JOB nodes. */
import { References, share } from "../dag.ts";
import type { Fields } from "../fields.ts";
import type { Draft, Findings } from "../findings.ts";
import { Name } from "../names.ts";
import { conditionOf } from "./conditions.ts";
import { objectIn, scheduleOf, warnOfRest } from "./settings.ts";

export type FindJob = (jobTask: Fields) => Draft | undefined;

interface Edge {
  task: string;
  on?: "END";
  case?: string;
}

const OTHERWISE = "otherwise";

class Graph {
  readonly tasks: Draft[] = [];
  readonly jobs = new Set<Draft>();
  readonly #references = new References();
  readonly #byReference = new Map<string, Draft>();
  readonly #findJob: FindJob;
  readonly #findings: Findings;

  constructor(findJob: FindJob, findings: Findings) {
    this.#findJob = findJob;
    this.#findings = findings;
  }

  #add(title: string, after: Edge[], fields: Draft): string {
    const taskReferenceName = this.#references.for(title);
    // A failure that its successors pass over does not fail the run. That of a last node does.
    for (const { task } of after.filter(({ on }) => on))
      Object.assign(this.#byReference.get(task) ?? {}, { optional: true });
    const dependsOn = after.map((edge) => (edge.on || edge.case ? edge : edge.task));
    const task = {
      name: taskReferenceName,
      taskReferenceName,
      ...fields,
      dependsOn: after.length > 0 ? dependsOn : undefined,
    };
    this.tasks.push(task);
    this.#byReference.set(taskReferenceName, task);
    return taskReferenceName;
  }

  #work(node: Fields): Draft {
    const idle = (key: string, reason: string): Draft => {
      this.#findings.warn(node.placeOf(key), `${reason}, so it becomes a NOOP`);
      node.ignore("jobTask", "callback");
      return { type: "NOOP" };
    };
    if (node.integer("workflowNodeStatus") === 0) return idle("workflowNodeStatus", "This node is switched off");
    if (node.has("callback"))
      return idle("callback", "A callback node is not carried over (an HTTP task can do its work)");
    const jobTask = node.child("jobTask");
    const job = this.#findJob(jobTask);
    if (!job) throw node.refuse("its job is not among those imported; name the jobs' export as well", "jobTask");
    jobTask.ignore("jobId", "jobBizId", "jobName", "labels");
    this.jobs.add(job);
    return { name: job.name, type: "JOB", inputParameters: { wfContext: "${workflow.variables}" } };
  }

  #task(node: Fields, after: Edge[]): Edge {
    const task = this.#add(node.text("nodeName") ?? "node", after, this.#work(node));
    return { task, on: node.choice<Edge["on"]>("failStrategy", { 1: "END", 2: undefined }) };
  }

  /** One edge for each branch, in the order of `nodes`. */
  #decision(nodes: Fields[], after: Edge[]): Edge[] {
    const names = new References();
    names.for(OTHERWISE);
    const conditions: Draft[] = [];
    let hasDefault = false;
    const cases = nodes.map((node) => {
      const decision = node.child("decision");
      const isOff = node.integer("workflowNodeStatus") === 0;
      const isDefault = decision.integer("defaultDecision") === 1;
      const name = names.for(node.text("nodeName") ?? "case");
      node.ignore("failStrategy");
      decision.ignore("expressionType", "nodeExpression", "checkContent");
      if (isOff)
        this.#findings.warn(node.placeOf("workflowNodeStatus"), "This branch is switched off, so it is never taken");
      if (isDefault && !isOff && !hasDefault && conditions.length > 0) {
        hasDefault = true;
        return OTHERWISE;
      }
      // Nothing after the default was ever tried.
      const expression = isOff || hasDefault ? "false" : isDefault ? "true" : conditionOf(decision, this.#findings);
      conditions.push({ case: name, expression });
      return name;
    });
    const task = this.#add("decision", after, { type: "CONDITION", evaluatorType: "spel", conditions });
    return cases.map((name) => ({ task, case: name }));
  }

  /** Adds a `nodeConfig` and all that follows it, and gives the ends. */
  stage(config: Fields, after: Edge[]): Edge[] {
    if (!config.has("conditionNodes"))
      return config.has("childNode") ? this.stage(config.child("childNode"), after) : after;
    const nodes = config
      .list("conditionNodes")
      .toSorted((a, b) => (a.integer("priorityLevel") ?? 0) - (b.integer("priorityLevel") ?? 0));
    const isDecision = config.choice("nodeType", { 1: false, 2: true, 3: false });
    const starts = isDecision ? this.#decision(nodes, after) : nodes.map((node) => this.#task(node, after));
    const ends = nodes.flatMap((node, index) => {
      node.ignore("id", "nodeType", "priorityLevel", "taskBatchStatus");
      const start = starts.slice(index, index + 1);
      const ends = this.stage(node.child("childNode"), start);
      // An empty branch needs a node of its own, or the join would have two edges from one decision.
      return isDecision && ends === start
        ? [{ task: this.#add(node.text("nodeName") ?? "case", start, { type: "NOOP" }) }]
        : ends;
    });
    return this.stage(config.child("childNode"), ends);
  }
}

export function importWorkflow(workflow: Fields, findJob: FindJob, findings: Findings): void {
  const [place, group] = [workflow.placeOf(), workflow.required("groupName")];
  const name = new Name(place, workflow.required("workflowName"), "workflow", group, workflow.text("id"));
  const schedule = scheduleOf(workflow, "workflowStatus", findings);
  const timeoutSeconds = workflow.integer("executorTimeout");
  const graph = new Graph(findJob, findings);
  graph.stage(workflow.child("nodeConfig"), []);

  findings.add("workflows", place, {
    name,
    group,
    description: workflow.text("description"),
    dag: true,
    variables: objectIn(workflow, "wfContext"),
    ...(timeoutSeconds ? { timeoutSeconds, timeoutPolicy: "TIME_OUT_WF" } : {}),
    tasks: graph.tasks,
  });
  for (const job of graph.jobs) share(job, group);
  findings.note("A workflow's jobs get its context as input.wfContext. Only Snail Job's own executors change it.");
  if (schedule) findings.add("schedules", place, { name, group, startWorkflowRequest: { name }, ...schedule });
  warnOfRest(workflow, findings);
}
