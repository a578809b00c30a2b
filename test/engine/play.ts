/**
 * Plays a scenario: a definition, and a script with one line for each thing that is done or checked.
 * A line with a colon checks; any other acts. `sub/a` is the task `a` of the child of `sub`, and `sub/` that child.
 */
import { expect } from "vitest";
import { parseDuration } from "../../src/calendar/duration.ts";
import { parseJson } from "../../src/model/json.ts";
import { parseTaskId } from "../../src/model/ids.ts";
import type { RunView, TaskView } from "../../src/model/run.ts";
import { outline } from "../support/tasks.ts";
import type { World } from "./world.ts";

export interface Scenario {
  name: string;
  tasks: object[];
  /** Further fields of the definition. */
  definition?: object;
  input?: object;
  script: string;
}

const RESULTS: Record<string, string> = {
  complete: "COMPLETED",
  fail: "FAILED",
  "fail-for-good": "FAILED_WITH_TERMINAL_ERROR",
};
const list = (text: string): string[] => (text ? text.split(/,\s+/) : []);

export async function play(world: World, { tasks, definition, input, script }: Scenario): Promise<void> {
  const rootId = await world.start({ tasks, ...definition }, { input });

  async function find(path: string): Promise<{ run: RunView; task: TaskView; ref: string }> {
    let run = await world.view(rootId);
    const named = (ref: string) => run.tasks.findLast(({ referenceTaskName }) => referenceTaskName === ref)!;
    const steps = path.split("/");
    const ref = steps.pop()!;
    for (const step of steps) run = await world.view(named(step).subWorkflowId!);
    return { run, task: named(ref), ref };
  }

  async function poll({ taskId }: TaskView): Promise<void> {
    const entry = world.entries().find((one) => one.taskId === taskId);
    expect(entry, "the task's queue entry").toBeDefined();
    await world.claim(entry!);
  }

  async function act(verb: string, target: string, json: any): Promise<unknown> {
    if (verb === "after") return world.pass(parseDuration(target));
    const { run, task, ref } = await find(target);
    const id = run.workflowId;
    if (RESULTS[verb]) {
      if (task.status === "SCHEDULED") await poll(task);
      return world.report(task.taskId, {
        status: RESULTS[verb],
        outputData: json,
        reasonForIncompletion: verb === "complete" ? null : "it broke",
      });
    }
    const actions: Record<string, () => Promise<unknown>> = {
      poll: () => poll(task),
      report: () => world.report(task.taskId, json),
      update: () => world.send(id, "updateByRef", { ref, status: "COMPLETED", output: json ?? {}, keep: true }),
      signal: () => world.send(id, "signal", { status: "COMPLETED", output: json ?? {}, keep: true }),
      skip: () => world.send(id, "skip", { ref, input: {}, output: json ?? {} }),
      rerun: () => world.send(id, "rerun", { reRunFromTaskId: task?.taskId, ...json }),
    };
    return actions[verb]?.() ?? world.send(id, verb, json ?? {});
  }

  async function check(what: string, target: string, expected: string): Promise<void> {
    const { run, task } = await find(target);
    const queued = async () => {
      const names = world
        .entries()
        .map(
          async ({ taskId }) =>
            (await world.view(parseTaskId(taskId)!.runId)).tasks.find((one) => one.taskId === taskId)!
              .referenceTaskName,
        );
      return Promise.all(names);
    };
    if (what === "tasks") expect(outline(run)).toEqual(list(expected));
    else if (what === "queued") expect(await queued()).toEqual(list(expected));
    else if (what === "status") expect((task ?? run).status).toBe(expected);
    else if (what === "reason") expect((task ?? run).reasonForIncompletion).toContain(expected);
    else if (what === "input") expect(task ? task.inputData : run.input).toEqual(parseJson(expected));
    else if (what === "output") expect(task ? task.outputData : run.output).toEqual(parseJson(expected));
    else if (what === "has") expect(task ?? run).toMatchObject(parseJson(expected) as object);
    else if (what === "lacks") expect(Object(task ?? run)[expected]).toBeUndefined();
    else throw new Error(`No such check: ${what}`);
  }

  for (const line of script.trim().split(/\s*\n\s*/)) {
    await world.pass();
    const [, verb, target = "", colon, rest] = /^([\w-]+)(?: ([\w/]+))?(:)? ?(.*)$/.exec(line)!;
    const [json, refusal] = rest!.split(/ ?! /);
    try {
      if (colon) await check(verb!, target, rest!);
      else if (refusal) await expect(act(verb!, target, json ? parseJson(json) : undefined)).rejects.toThrow(refusal);
      else await act(verb!, target, json ? parseJson(json) : undefined);
    } catch (error) {
      (error as Error).message = `At "${line}": ${(error as Error).message}`;
      throw error;
    }
  }
}
