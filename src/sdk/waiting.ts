const FIRST_POLL_MS = 50;
const SLOWEST_POLL_MS = 1000;

export interface WaitOptions {
  /** Ends the wait with the signal's reason, as `AbortSignal.timeout(ms)` does. The work goes on. */
  signal?: AbortSignal;
}

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, ms);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** Yields each reading, up to and including the last. Short work is seen to end soon; long work is asked about seldom. */
export async function* poll<T>(
  read: () => Promise<T>,
  isLast: (reading: T) => boolean,
  signal?: AbortSignal,
): AsyncGenerator<T, void> {
  for (let ms = FIRST_POLL_MS; ; ms = Math.min(ms * 1.5, SLOWEST_POLL_MS)) {
    const reading = await read();
    yield reading;
    if (isLast(reading)) return;
    await sleep(ms, signal);
  }
}
