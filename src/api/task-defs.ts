import { z } from "zod";
import type { Edit } from "../engine/catalog.ts";
import { type TaskDef, taskDefSchema } from "../model/task-def.ts";
import { bulkOf } from "./bulk.ts";
import { checkEach, checkTaskDef, edit } from "./definitions.ts";
import { type Route, found } from "./route.ts";
import type { Services } from "./services.ts";

const editOf = (body: TaskDef): Edit => ({ kind: "task", name: body.name, body });

export function taskDefRoutes(route: Route, services: Services): void {
  route(
    "POST /metadata/taskdefs",
    { summary: "Create or replace task definitions", body: bulkOf(taskDefSchema) },
    async ({ owner, body }) => {
      await checkEach("", body, checkTaskDef);
      await edit(services, owner, ...body.map(editOf));
    },
  );
  route(
    "PUT /metadata/taskdefs",
    { summary: "Create or replace one task definition", body: taskDefSchema },
    ({ owner, body }) => {
      checkTaskDef(body);
      return edit(services, owner, editOf(body));
    },
  );
  route(
    "GET /metadata/taskdefs",
    { summary: "List task definitions", reply: z.array(taskDefSchema) },
    ({ namespace }) => services.store.definitions.list(namespace, "task"),
  );
  route(
    "GET /metadata/taskdefs/:name",
    { summary: "Read a task definition", reply: taskDefSchema },
    async ({ namespace, params: { name } }) =>
      found(await services.catalog.find(namespace, "task", name), "Task definition", name),
  );
  route("DELETE /metadata/taskdefs/:name", { summary: "Delete a task definition" }, ({ owner, params: { name } }) =>
    edit(services, owner, { kind: "task", name, require: "present" }),
  );
}
