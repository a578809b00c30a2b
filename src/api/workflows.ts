import { z } from "zod";
import type { Edit } from "../engine/catalog.ts";
import { flag, integer, parse, payload, refuseNearMisses } from "../model/fields.ts";
import type { JsonObject } from "../model/json.ts";
import { type BulkReply, bulkReplySchema } from "../model/page.ts";
import { type WorkflowDef, workflowDefSchema } from "../model/workflow-def.ts";
import { bulkOf } from "./bulk.ts";
import { checkEach, edit } from "./definitions.ts";
import { type Route, found, sendWarnings } from "./route.ts";
import type { Services } from "./services.ts";

const summariesSchema = z.array(
  z.object({ name: z.string(), version: z.int(), createTime: z.int(), updateTime: z.int() }),
);

function summaryOf({ name, version, createTime, updateTime }: WorkflowDef): z.output<typeof summariesSchema>[number] {
  return { name, version, createTime, updateTime };
}

/** Conductor's clients drop these on a round trip, so one that is absent keeps its stored value. */
const OWN_FIELDS = ["retention"];

function editOf(given: JsonObject): Edit & { body: WorkflowDef } {
  refuseNearMisses(given, OWN_FIELDS);
  const body = parse(workflowDefSchema, given);
  const keep = OWN_FIELDS.filter((field) => !Object.hasOwn(given, field));
  return { kind: "workflow", name: body.name, version: body.version, body, keep };
}

export function workflowRoutes(route: Route, services: Services): void {
  const { catalog, store } = services;
  const list = async (namespace: string, name?: string): Promise<WorkflowDef[]> =>
    store.definitions.list(namespace, "workflow", name);
  const latest = async (namespace: string): Promise<WorkflowDef[]> =>
    (await list(namespace)).filter(({ name }, index, all) => all[index + 1]?.name !== name);

  route(
    "POST /metadata/workflow",
    {
      summary: "Create a workflow. Warnings are in the Downbeat-Warnings header",
      query: { overwrite: flag.default(false) },
      body: payload,
      shownBody: workflowDefSchema,
    },
    async ({ owner, query, body, reply }) => {
      const saving = editOf(body);
      const warnings = await catalog.check(owner.namespace, saving.body);
      await edit(services, owner, { ...saving, require: query.overwrite ? undefined : "absent" });
      sendWarnings(reply, warnings);
    },
  );
  route(
    "PUT /metadata/workflow",
    {
      summary: "Create or replace workflows, all or none",
      body: bulkOf(payload),
      shownBody: z.array(workflowDefSchema),
      reply: bulkReplySchema,
    },
    async ({ owner, body, reply }): Promise<BulkReply> => {
      const edits: Edit[] = [];
      const warnings = await checkEach("", body, (item) => {
        const saving = editOf(item);
        edits.push(saving);
        return catalog.check(owner.namespace, saving.body);
      });
      await edit(services, owner, ...edits);
      sendWarnings(reply, warnings);
      return { bulkSuccessfulResults: edits.map(({ name }) => name), bulkErrorResults: {} };
    },
  );
  route(
    "POST /metadata/workflow/validate",
    { summary: "Check a workflow without saving it", body: payload, shownBody: workflowDefSchema },
    async ({ namespace, body, reply }) => sendWarnings(reply, await catalog.check(namespace, editOf(body).body)),
  );
  route(
    "DELETE /metadata/workflow/:name/:version",
    { summary: "Delete a version. Its runs go on" },
    ({ owner, params }) =>
      edit(services, owner, {
        kind: "workflow",
        name: params.name,
        version: parse(integer(0), params.version, "version"),
        require: "present",
      }),
  );

  route(
    "GET /metadata/workflow",
    { summary: "List every version of every workflow", reply: z.array(workflowDefSchema) },
    ({ namespace }) => list(namespace),
  );
  route(
    "GET /metadata/workflow/latest-versions",
    { summary: "List the latest version of each workflow", reply: z.array(workflowDefSchema) },
    ({ namespace }) => latest(namespace),
  );
  route(
    "GET /metadata/workflow/names",
    { summary: "List the names of workflows", reply: z.array(z.string()) },
    async ({ namespace }) => (await latest(namespace)).map(({ name }) => name),
  );
  route(
    "GET /metadata/workflow/names-and-versions",
    { summary: "List the versions of each workflow", reply: z.record(z.string(), summariesSchema) },
    async ({ namespace }) => {
      const byName: Record<string, object[]> = Object.create(null);
      for (const definition of await list(namespace)) (byName[definition.name] ??= []).push(summaryOf(definition));
      return byName;
    },
  );
  route(
    "GET /metadata/workflow/:name/versions",
    { summary: "List a workflow's versions", reply: summariesSchema },
    async ({ namespace, params }) => (await list(namespace, params.name)).map(summaryOf),
  );
  route(
    "GET /metadata/workflow/:name",
    {
      summary: "Read a workflow: its latest version, unless one is named",
      query: { version: integer(0).optional() },
      reply: workflowDefSchema,
    },
    async ({ namespace, params: { name }, query: { version } }) =>
      found(
        await catalog.find(namespace, "workflow", name, version),
        "Workflow definition",
        version === undefined ? name : `${name}' version '${version}`,
      ),
  );
}
