import { once } from "node:events";
import { createServer } from "node:net";

// Below the ports that the system hands out, or it could give one away before its user listens. Workers have ranges of their own.
const SPAN = 5000;
const FIRST = 12_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 4) * SPAN;
let turn = Math.floor(Math.random() * SPAN);

export async function freePort(): Promise<number> {
  const port = FIRST + (turn++ % SPAN);
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return freePort();
    throw error;
  }
  await once(server.close(), "close");
  return port;
}
