/** Plays a scenario against any server that speaks Conductor's API, and notes the replies in a comparable form. */
import { randomBytes } from "node:crypto";
import { vi } from "vitest";

export type Notes = Record<string, unknown>;
type Condition = (run) => boolean | Promise<boolean>;
export type Scenario = (player: Player) => Promise<unknown>;

const ID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;
const TIME = /\b1\d{12}\b|\d{4}-\d\d-\d\dT[\d:.]+Z/g;
const WAIT = { timeout: 40_000, interval: 50 };

export const isEnded = (run): boolean => !["RUNNING", "PAUSED"].includes(run.status);
export const has = (ref: string, status: string) => (run) =>
  run.tasks.findLast((task) => task.referenceTaskName === ref)?.status === status;

export class Player {
  readonly notes: Notes = {};
  /** Stands in for `@@` in every request, so that scenarios can share a server. */
  readonly #tag = `s${randomBytes(4).toString("hex")}_`;

  constructor(
    readonly api: string,
    readonly site: string,
  ) {}

  /** `request` is a method and a path. A string body is sent as it is. */
  async send(request: string, body?: unknown) {
    const [method, path] = request.replaceAll("@@", this.#tag).split(/ (.*)/);
    const payload = typeof body === "string" ? body : JSON.stringify(body);
    const reply = await fetch(this.api + path, {
      method,
      headers: { "content-type": "application/json" },
      body: payload?.replaceAll("@@", this.#tag),
    });
    const text = (await reply.text()).replaceAll(this.#tag, "@@");
    const type = text ? reply.headers.get("content-type")?.split(";")[0] : undefined;
    return { status: reply.status, type, text, body: type === "application/json" ? JSON.parse(text) : text };
  }

  /** A request that only prepares the scenario, and must succeed. */
  async must(request: string, body?: unknown) {
    const reply = await this.send(request, body);
    if (reply.status >= 300) throw new Error(`${request} gave ${reply.status}: ${reply.text}`);
    return reply.body;
  }

  note(label: string, value: unknown): void {
    const text = JSON.stringify(value ?? null).replaceAll(this.site, "SITE");
    const key = label.replace(ID, "ID").replace(TIME, "TIME");
    let unique = key;
    for (let count = 2; unique in this.notes; count++) unique = `${key} #${count}`;
    this.notes[unique] = JSON.parse(text.replace(ID, "ID").replace(TIME, "1"));
  }

  /** Notes a reply's status and, unless it is an error, its type and the part of its body that `pick` gives. */
  async call(request: string, body?: unknown, pick = (value): unknown => value) {
    const reply = await this.send(request, body);
    const { status, type } = reply;
    this.note(request, type && status < 300 ? { status, type, body: pick(reply.body) } : status);
    return reply.body;
  }

  define(name: string, tasks: unknown[], more = {}) {
    return this.must("PUT /metadata/workflow", [{ name: `@@${name}`, tasks, ...more }]);
  }

  async start(tasks: unknown[], { input = {}, request = {}, ...more }: Record<string, any> = {}): Promise<string> {
    await this.define("flow", tasks, more);
    return this.must("POST /workflow", { name: "@@flow", input, ...request });
  }

  until(id: string, holds: Condition) {
    return vi.waitUntil(async () => {
      const run = await this.must(`GET /workflow/${id}`);
      return (await holds(run)) && run;
    }, WAIT);
  }

  /** Notes a run and its tasks once `holds` is true of it. Reasons are free text, so only their presence counts. */
  async show(id: string, holds: Condition = isEnded) {
    const run = await this.until(id, holds);
    this.note("run", outline(run));
    return run;
  }

  poll(type: string, query = "") {
    return vi.waitUntil(() => this.must(`GET /tasks/poll/@@${type}?workerid=w${query}`), WAIT);
  }

  report({ taskId, workflowInstanceId }, result = {}) {
    return this.must("POST /tasks", { taskId, workflowInstanceId, status: "COMPLETED", workerId: "w", ...result });
  }

  async work(type: string, outputData: unknown = { by: type }, status = "COMPLETED") {
    const task = await this.poll(type);
    await this.report(task, { status, outputData, reasonForIncompletion: status === "COMPLETED" ? null : "broke" });
    return task;
  }

  fail(type: string, status = "FAILED") {
    return this.work(type, {}, status);
  }
}

export function outline(run) {
  const seen = new Map<string, number>();
  const tasks = run.tasks.map((task) => {
    const ref = task.referenceTaskName;
    seen.set(ref, (seen.get(ref) ?? 0) + 1);
    const { taskType, taskDefName, status, retryCount, retried, iteration, domain, inputData, outputData } = task;
    const is = [taskType, taskDefName, status, retryCount && `retry ${retryCount}`, retried && "retried"];
    const state = [...is, iteration && `pass ${iteration}`, domain].filter(Boolean).join(", ");
    const { forkedTaskDefs: _, ...input } = inputData;
    return [seen.get(ref) === 1 ? ref : `${ref} #${seen.get(ref)}`, { state, input, output: outputData }];
  });
  return {
    status: run.status,
    hasReason: Boolean(run.reasonForIncompletion),
    failed: run.failedReferenceTaskNames.toSorted().join(),
    output: run.output,
    variables: run.variables,
    order: tasks.map(([ref]) => ref).join(),
    tasks: Object.fromEntries(tasks),
  };
}
