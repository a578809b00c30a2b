import { LIMITS } from "../model/limits.ts";
import type { Owner } from "../model/owner.ts";

/** Users make up names without end, so past a limit all further ones share a label. */
export class BoundedNames {
  readonly #known = new Set<string>();

  of({ namespace, group }: Owner, name: string): string {
    const key = `${namespace}\n${group}\n${name}`;
    if (this.#known.size < LIMITS.namesInMetrics) this.#known.add(key);
    return this.#known.has(key) ? name : "(other)";
  }
}
