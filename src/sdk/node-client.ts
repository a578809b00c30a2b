import http from "node:http";
import https from "node:https";
import { Client as BrowserClient } from "./client.ts";
import type { ClientOptions } from "./connection.ts";
import type { Reply, Transport } from "./transport.ts";

/** An idle connection is closed here before a proxy would close it under a request. */
const POOL = { keepAlive: true, timeout: 4000 };
const [plain, secure] = [new http.Agent(POOL), new https.Agent(POOL)];

const overNodeHttp: Transport = ({ url, method, headers, body }) => {
  let request: http.ClientRequest | undefined;
  const reply = new Promise<Reply>((resolve, reject) => {
    if (body !== undefined) headers["Content-Length"] = String(Buffer.byteLength(body));
    request = url.startsWith("https:")
      ? https.request(url, { method, headers, agent: secure })
      : http.request(url, { method, headers, agent: plain });
    request.on("error", reject).on("response", (response) => {
      let text = "";
      const get = (name: string): string | null => response.headers[name.toLowerCase()]?.toString() ?? null;
      response.setEncoding("utf8").on("data", (chunk: string) => (text += chunk));
      response
        .on("error", reject)
        .on("end", () => resolve({ status: response.statusCode ?? 0, headers: { get }, text }));
    });
    request.end(body);
  });
  return { reply, abort: () => request?.destroy() };
};

/** The server's API. In Node it does without `fetch`, which there costs several times as much as the server's own work. */
export class Client extends BrowserClient {
  constructor(options: ClientOptions = {}) {
    super(options, options.fetch ? undefined : overNodeHttp);
  }
}
