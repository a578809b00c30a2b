import { type Answer, after } from "../model/answer.ts";
import type { DefinitionKind, DefinitionOf } from "../model/definition.ts";
import type { WorkflowDef } from "../model/workflow-def.ts";
import type { Database } from "./database.ts";
import { decode } from "./encoding.ts";
import { SNAPSHOTS } from "./tables.ts";

const OF_KIND = "SELECT body FROM definitions WHERE namespace = ? AND kind = ?";

/** Reads definitions. They are written by steps, like everything else. */
export class StoredDefinitions {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  #bodies<T>(sql: string, parameters: (string | number)[]): Answer<T[]> {
    return after(this.#database.query<{ body: string }>(sql, parameters), (rows) =>
      rows.map(({ body }) => decode<T>(body)),
    );
  }

  /** The latest version, unless one is given. */
  find<Kind extends DefinitionKind>(
    namespace: string,
    kind: Kind,
    name: string,
    version?: number,
  ): Answer<DefinitionOf[Kind] | undefined> {
    const found =
      version === undefined
        ? this.#bodies<DefinitionOf[Kind]>(`${OF_KIND} AND name = ? ORDER BY version DESC LIMIT 1`, [
            namespace,
            kind,
            name,
          ])
        : this.#bodies<DefinitionOf[Kind]>(`${OF_KIND} AND name = ? AND version = ?`, [namespace, kind, name, version]);
    return after(found, ([definition]) => definition);
  }

  /** By name, then by version. */
  list<Kind extends DefinitionKind>(namespace: string, kind: Kind, name?: string): Answer<DefinitionOf[Kind][]> {
    return name === undefined
      ? this.#bodies(`${OF_KIND} ORDER BY name, version`, [namespace, kind])
      : this.#bodies(`${OF_KIND} AND name = ? ORDER BY version`, [namespace, kind, name]);
  }

  /** At least all the workflows that have a task of a type. */
  mentioning(namespace: string, type: string): Answer<WorkflowDef[]> {
    return this.#bodies(`${OF_KIND} AND body LIKE ?`, [namespace, "workflow", `%"type":"${type}"%`]);
  }

  snapshot(hash: string): Answer<WorkflowDef | undefined> {
    const rows = this.#database.find<{ body: string }>({ table: SNAPSHOTS, columns: ["body"], keys: [[hash]] });
    return after(rows, ([row]) => row && decode<WorkflowDef>(row.body));
  }
}
