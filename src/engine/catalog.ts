/** A namespace's definitions are one subject. Its version tells every node when what it remembers of them is out of date. */
import { DEFINITION_LABELS, type DefinitionKind } from "../model/definition.ts";
import { DownbeatError, notFound } from "../model/errors.ts";
import { stringifyJson } from "../model/json.ts";
import type { Owner } from "../model/owner.ts";
import { definitionId } from "./changes.ts";
import type { Deciding } from "./needs.ts";
import type { Step } from "./step.ts";
import { Subject, type SubjectKind } from "./subject.ts";

export interface Edit {
  kind: DefinitionKind;
  name: string;
  version?: number;
  /** Absent to remove the definition. */
  body?: object;
  require?: "absent" | "present";
}

/** A definition before and after an edit, without the times of saving. */
export interface Difference {
  before: object | undefined;
  after: object | undefined;
}

interface Edits {
  owner: Owner;
  edits: readonly Edit[];
  /** Changes other subjects in the same step, and returns how. */
  alongside?(step: Step): Deciding<Difference[]>;
}

class CatalogSubject extends Subject {
  override readonly table = "catalogs";

  protected override deadline(): undefined {
    return undefined;
  }
}

function untimed(definition: object | undefined): object | undefined {
  if (!definition) return undefined;
  const { createTime: _created, updateTime: _updated, ...rest } = definition as Record<string, unknown>;
  return rest;
}

export function isUnchanged({ before, after }: Difference): boolean {
  return stringifyJson(before) === stringifyJson(after);
}

function* edit(catalog: CatalogSubject, { owner, edits, alongside }: Edits): Deciding<Difference[]> {
  const { namespace, group } = owner;
  const { step } = catalog;
  const differences: Difference[] = [];
  for (const { kind, name, version = 0, body, require } of edits) {
    const key = { namespace, kind, name, version };
    const stored = (yield* step.definition(key)) as { createTime?: number } | undefined;
    const title = kind === "workflow" ? `${name}' version '${version}` : name;
    if (require === "present" && !stored) throw notFound(DEFINITION_LABELS[kind], title);
    if (require === "absent" && stored) {
      throw new DownbeatError("ALREADY_EXISTS", `${DEFINITION_LABELS[kind]} '${title}' already exists`);
    }

    const difference = { before: untimed(stored), after: untimed(body) };
    differences.push(difference);
    if (isUnchanged(difference)) continue;
    const times = { createTime: stored?.createTime ?? step.now, updateTime: stored ? step.now : 0 };
    catalog.create({ namespace, group });
    step.changes.definitions.set(definitionId(key), { ...key, group, body: body && { ...body, ...times } });
  }
  return alongside ? [...differences, ...(yield* alongside(step))] : differences;
}

export const CATALOG: SubjectKind<CatalogSubject, { edit: typeof edit }> = {
  table: "catalogs",
  *open(id, stored) {
    return new CatalogSubject(id, stored);
  },
  events: { edit },
};
