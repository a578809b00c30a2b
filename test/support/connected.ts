import { onTestFinished } from "vitest";
import { type Handler, Worker, type WorkerOptions } from "../../src/sdk/index.ts";

/** A worker in the test's own process, connected until the test ends. */
export async function connectWorker(
  { url, token }: { url: string; token?: string },
  options: WorkerOptions,
  handlers: Record<string, Handler<any>>,
): Promise<Worker> {
  const worker = new Worker({ url, token, logger: { info() {}, warn() {} }, ...options });
  for (const [name, handler] of Object.entries(handlers)) worker.handle(name, handler);
  onTestFinished(async () => {
    await worker.stop({ graceMs: 0, deliverMs: 0 });
  });
  await worker.start();
  return worker;
}

/** Lets a test hold a handler until it has seen what it wants to. */
export function latch(): { opened: Promise<void>; open: () => void } {
  let open!: () => void;
  return { opened: new Promise((resolve) => (open = resolve)), open };
}
