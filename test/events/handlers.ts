/** Short ways to set up a handler, send it events and see what became of them. */
import { expect } from "vitest";
import { type Api, eventually } from "../support/api.ts";
import { noop } from "../support/tasks.ts";

export const starting = (name: string, field = "n") => ({
  action: "start_workflow",
  start_workflow: { name, input: { n: `\${${field}}` } },
});

/** A workflow, a handler that starts it and, unless `event` says otherwise, a hook, all under one name. */
export async function handle(server: Api, name: string, fields: object = {}, tasks: object[] = [noop("a")]) {
  const handler = { name, event: `webhook:${name}`, active: true, actions: [starting(name)], ...fields };
  await server.ok("POST /apply", { workflows: [{ name, tasks }], eventHandlers: [handler] });
  return { ...watch(server, name), change: (more: object) => server.ok("PUT /event", { ...handler, ...more }) };
}

export function watch(server: Api, name: string) {
  const post = (payload: unknown, id?: string) =>
    server.call(`POST /hooks/${name}`, payload, id ? { "idempotency-key": id } : {});
  /** In the order of their payloads' `n`. */
  const log = async (): Promise<any[]> =>
    (await server.ok(`GET /event-log?handler=${name}&size=5000`)).results.sort(
      (a: any, b: any) => a.payload.n - b.payload.n,
    );
  const outcomes = async () => (await log()).map(({ outcome }) => outcome);
  const runs = async (): Promise<any[]> =>
    (await server.ok(`GET /workflow/search?size=5000&query=workflowType=${name}`)).results;
  return {
    post,
    log,
    outcomes,
    runs,
    /** One after another. */
    async send(...payloads: object[]) {
      for (const payload of payloads) expect((await post(payload)).status).toBe(200);
    },
    settles: (...expected: string[]) => eventually(async () => expect(await outcomes()).toEqual(expected)),
    /** The `n` of every run, rising. */
    started: async () => (await runs()).map(({ input }) => Number(JSON.parse(input).n)).sort((a, b) => a - b),
  };
}
