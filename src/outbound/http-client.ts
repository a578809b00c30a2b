/** The server's way out over HTTP. */
import { LRUCache } from "lru-cache";
import type { Agent } from "undici";
import { invalid } from "../model/errors.ts";
import { LIMITS } from "../model/limits.ts";
import { checkLiteral, lookupUnder } from "./connecting.ts";
import type { OutboundPolicy } from "./policy.ts";

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const ORIGIN_AND_TARGET = /^(https?:\/\/[^/?#\\]+)([/?][^#]*)?(?:#|$)/i;

export interface HttpRequest {
  uri: string;
  method: string;
  headers: Headers;
  body?: string;
  connectMs: number;
  /** The longest silence that is borne once the request is sent. */
  readMs: number;
}

export interface HttpResponse {
  status: number;
  /** Under their names as the server wrote them. */
  headers: Map<string, string[]>;
  text: string;
}

/** Parsing the whole URI would resolve `..` and re-encode parts of it, and so break signed URLs. */
function split(uri: string): { url: URL; path: string } {
  const [, origin = "", target = ""] = ORIGIN_AND_TARGET.exec(uri.trim()) ?? [];
  if (!URL.canParse(origin))
    throw invalid([{ path: "uri", message: "must be a URL that starts with http:// or https://" }]);
  const path = target.toWellFormed().replaceAll(/[^!-~]+/g, encodeURIComponent);
  return { url: new URL(origin), path: path.startsWith("/") ? path : `/${path}` };
}

function grouped(raw: readonly string[]): Map<string, string[]> {
  const headers = new Map<string, string[]>();
  for (let index = 0; index < raw.length; index += 2) {
    const [name = "", value = ""] = raw.slice(index, index + 2);
    headers.set(name, [...(headers.get(name) ?? []), value]);
  }
  return headers;
}

function redirected(request: HttpRequest, { status, headers }: HttpResponse): HttpRequest | undefined {
  const location = [...headers].find(([name]) => name.toLowerCase() === "location")?.[1][0];
  if (!REDIRECTS.has(status) || !location) return undefined;
  const url = new URL(location, request.uri);
  const next = { ...request, uri: url.href, headers: new Headers(request.headers) };
  if (url.origin !== new URL(request.uri).origin)
    for (const name of ["authorization", "cookie", "host"]) next.headers.delete(name);
  const becomesGet = status === 303 ? request.method !== "HEAD" : status < 307 && request.method === "POST";
  return becomesGet ? { ...next, method: "GET", body: undefined } : next;
}

export class HttpClient {
  readonly #policy: OutboundPolicy;
  /** By the timeout for connecting, which only a whole agent can have. */
  readonly #agents = new LRUCache<number, Promise<Agent>>({
    max: 16,
    // The library is slow to load, and many a server never calls out.
    memoMethod: async (timeout) =>
      new (await import("undici")).Agent({
        connect: { timeout, lookup: lookupUnder(this.#policy) },
        maxResponseSize: LIMITS.httpResponseBytes,
      }),
    dispose: (agent) => void agent.then((loaded) => loaded.close()),
  });

  constructor(policy: OutboundPolicy) {
    this.#policy = policy;
  }

  async send(first: HttpRequest, signal: AbortSignal): Promise<HttpResponse> {
    for (let request = first, redirects = 0; ; redirects++) {
      const response = await this.sendOnce(request, signal);
      const next = redirects < MAX_REDIRECTS && redirected(request, response);
      if (!next) return response;
      request = next;
    }
  }

  /** Follows no redirect. */
  async sendOnce(
    { uri, method, headers, body, connectMs, readMs }: HttpRequest,
    signal: AbortSignal,
  ): Promise<HttpResponse> {
    const { url, path } = split(uri);
    checkLiteral(this.#policy, url.hostname);
    const login = `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
    const agent = await this.#agents.memo(connectMs);
    const response = await agent.request({
      origin: url.origin,
      path,
      method,
      headers: {
        ...(url.username && { authorization: `Basic ${Buffer.from(login).toString("base64")}` }),
        ...Object.fromEntries(headers),
      },
      body,
      headersTimeout: readMs,
      bodyTimeout: readMs,
      responseHeaders: "raw",
      signal,
    });
    return {
      status: response.statusCode,
      headers: grouped(response.headers as unknown as string[]),
      text: await response.body.text(),
    };
  }

  close(): void {
    this.#agents.clear();
  }
}
