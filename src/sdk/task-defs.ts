import type { TaskDef } from "../model/task-def.ts";
import { Resource, path } from "./connection.ts";
import type { TaskDefInput } from "./inputs.ts";

export class TaskDefs extends Resource {
  list(): Promise<TaskDef[]> {
    return this.http.json("GET", "/metadata/taskdefs");
  }

  async get(name: string): Promise<TaskDef> {
    return this.http.json("GET", path`/metadata/taskdefs/${name}`);
  }

  /** Creates or replaces. */
  save(definitions: TaskDefInput | readonly TaskDefInput[]): Promise<void> {
    return this.http.act("POST", "/metadata/taskdefs", { body: [definitions].flat(), repeatable: true });
  }

  async delete(name: string): Promise<void> {
    return this.http.act("DELETE", path`/metadata/taskdefs/${name}`);
  }
}
