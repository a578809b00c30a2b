/**
 * `{ ...base, ...more }` for a hot path. On Node 20 a literal that begins with a spread and then adds a key gets a
 * hidden class of its own each time, which also slows all code that later reads it. Not for users' keys: `__proto__`
 * would be lost.
 */
export function extended<Base extends object, const More extends object>(
  base: Base,
  more: More,
): Omit<Base, keyof More> & More {
  return Object.assign({}, base, more);
}
