const EMPTY: ReadonlyMap<never, never> = new Map<never, never>();

/** A map that takes no memory until it is filled. Most of a step's many maps stay empty, and V8 gives each a table. */
export class LazyMap<Key, Value> {
  #map: Map<Key, Value> | undefined;

  get size(): number {
    return this.#map?.size ?? 0;
  }

  has(key: Key): boolean {
    return this.#map?.has(key) ?? false;
  }

  get(key: Key): Value | undefined {
    return this.#map?.get(key);
  }

  set(key: Key, value: Value): void {
    (this.#map ??= new Map()).set(key, value);
  }

  delete(key: Key): void {
    this.#map?.delete(key);
  }

  keys(): Iterable<Key> {
    return (this.#map ?? EMPTY).keys();
  }

  values(): Iterable<Value> {
    return (this.#map ?? EMPTY).values();
  }

  [Symbol.iterator](): Iterator<[Key, Value]> {
    return (this.#map ?? EMPTY).entries();
  }
}
