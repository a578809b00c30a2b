/** Jobs as the nodes of a DAG. */
import type { Draft } from "./findings.ts";

/** References that are unique in one workflow, and that an expression can name. */
export class References {
  readonly #taken = new Set(["workflow"]);

  for(title: string): string {
    const stem =
      title
        .replaceAll(/[^\p{L}\p{N}_]+/gu, "_")
        .slice(0, 100)
        .toWellFormed() || "node";
    let reference = stem;
    while (this.#taken.has(reference)) reference = `${reference}_${this.#taken.size}`;
    this.#taken.add(reference);
    return reference;
  }
}

/** A workflow may use another group's job only if that is shared with it. */
export function share(job: Draft, group: unknown): void {
  if (job.group !== group) job.sharedWith = [...new Set([...((job.sharedWith as unknown[] | undefined) ?? []), group])];
}
