/** Longer than a call is tried again. */
const OWN_KEY_SECONDS = 600;

/**
 * For a start that has no key of the caller's. It begins with the time, so that new keys lie together in the server's
 * index. Pages over plain HTTP lack `randomUUID`.
 */
export function ownKey(): { idempotencyKey: string; idempotencySeconds: number } {
  const random = Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(16).padStart(8, "0"));
  return { idempotencyKey: Date.now().toString(16) + random.join(""), idempotencySeconds: OWN_KEY_SECONDS };
}
