import { once } from "node:events";
import { type IncomingMessage, type ServerResponse, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface Received {
  method: string;
  url: string;
  headers: IncomingMessage["headers"];
  body: string;
}

/** An HTTP server on loopback for one test. What `answer` returns is sent as JSON; else it must answer by itself. */
export async function startStub(
  answer: (request: Received, response: ServerResponse) => unknown,
): Promise<{ url: string; received: Received[] }> {
  const received: Received[] = [];
  async function handle(request: IncomingMessage, response: ServerResponse) {
    const seen = { method: request.method!, url: request.url!, headers: request.headers, body: await text(request) };
    received.push(seen);
    const body = await answer(seen, response);
    if (body !== undefined && body !== response)
      response.setHeader("Content-Type", "application/json").end(JSON.stringify(body));
  }
  const server = createServer((request, response) => void handle(request, response).catch(() => response.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, received };
}
