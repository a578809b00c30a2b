/** Short ways to write the tasks of a definition. Each takes its reference first, and further fields last. */

export const task = (type: string, ref: string, inputParameters: object = {}, more: object = {}) => ({
  name: ref,
  taskReferenceName: ref,
  type,
  inputParameters,
  ...more,
});

/** Unlike one that nothing defines, it is not retried unless `more` says so. */
export const simple = (ref: string, input: object = {}, more: object = {}) =>
  task("SIMPLE", ref, input, { retryCount: 0, ...more });
export const limited = (ref: string, taskDefinition: object, more: object = {}) =>
  task("SIMPLE", ref, {}, { taskDefinition, ...more });
export const noop = (ref: string) => task("NOOP", ref);
export const wait = (ref: string, duration?: string) => task("WAIT", ref, duration ? { duration } : {});
export const inline = (ref: string, expression: string, input: object = {}, more: object = {}) =>
  task("INLINE", ref, { expression, ...input }, more);
export const http = (ref: string, uri: string, request: object = {}, more: object = {}) =>
  task("HTTP", ref, { http_request: { uri, method: "GET", ...request } }, more);
export const fork = (ref: string, ...forkTasks: object[][]) => task("FORK_JOIN", ref, {}, { forkTasks });
export const join = (ref: string, ...joinOn: string[]) => task("JOIN", ref, {}, { joinOn });
export const loop = (ref: string, passes: number, loopOver: object[], input: object = {}) =>
  task("DO_WHILE", ref, input, { loopCondition: `$.${ref}.iteration < ${passes}`, loopOver });
export const branch = (ref: string, value: unknown, decisionCases: object, defaultCase: object[] = []) =>
  task("SWITCH", ref, { value }, { evaluatorType: "value-param", expression: "value", decisionCases, defaultCase });
export const child = (ref: string, tasks: object[], input: object = {}, more: object = {}) =>
  task("SUB_WORKFLOW", ref, input, {
    subWorkflowParam: { name: ref, workflowDefinition: { name: ref, tasks } },
    ...more,
  });

/** A run's tasks as "reference STATUS". */
export const outline = (run: any): string[] => run.tasks.map((one: any) => `${one.referenceTaskName} ${one.status}`);
