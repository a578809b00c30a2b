/** Short ways to write tasks in a scenario. */
import type { Scenario } from "./player.ts";

export const task = (type: string, ref: string, inputParameters = {}, more = {}) => ({
  name: ref,
  taskReferenceName: ref,
  type,
  inputParameters,
  ...more,
});

/** A worker's task, with no retries unless `limits` has them. */
export const simple = (ref: string, input = {}, more = {}, limits = {}) =>
  task("SIMPLE", ref, input, {
    name: `@@${ref}`,
    taskDefinition: { name: `@@${ref}`, retryCount: 0, retryDelaySeconds: 0, ...limits },
    ...more,
  });

export const inline = (ref: string, expression: string, input = {}, more = {}) =>
  task("INLINE", ref, { evaluatorType: "graaljs", expression, ...input }, more);

export const fork = (forkTasks: unknown[][], joinOn: string[], ref = "fork") => [
  task("FORK_JOIN", ref, {}, { forkTasks }),
  task("JOIN", `${ref}_join`, {}, { joinOn }),
];

export const dynamicFork = (input: object, more = {}, ref = "fan") => [
  task("FORK_JOIN_DYNAMIC", ref, input, more),
  task("JOIN", `${ref}_join`),
];

export const loop = (passes: number, loopOver: unknown[], input = {}, ref = "loop") =>
  task("DO_WHILE", ref, input, { loopCondition: `$.${ref}.iteration < ${passes}`, loopOver });

export const choose = (value: unknown, decisionCases: object, defaultCase: unknown[] = [], ref = "pick") =>
  task("SWITCH", ref, { value }, { evaluatorType: "value-param", expression: "value", decisionCases, defaultCase });

export const child = (input = {}, more = {}) =>
  task("SUB_WORKFLOW", "sub", input, { subWorkflowParam: { name: "@@child", version: 1 }, ...more });

/** Starts the tasks, completes the named workers' tasks in turn (`!name` fails one), and notes the ended run. */
export const toEnd =
  (tasks: unknown[], steps = "", options = {}): Scenario =>
  async (player) => {
    const id = await player.start(tasks, options);
    for (const step of steps.split(" ").filter(Boolean)) {
      await (step.startsWith("!") ? player.fail(step.slice(1)) : player.work(step));
    }
    await player.show(id);
  };
