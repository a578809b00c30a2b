/** A server without log-in trusts whoever can reach it, and a web page can make a browser do that. */
import type { IncomingHttpHeaders } from "node:http";
import type { FastifyRequest } from "fastify";
import { DownbeatError } from "../model/errors.ts";
import { cut } from "../model/payload.ts";

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];

const nameOf = (host: string): string => host.replace(/:\d*$/, "").toLowerCase();

/** A link to a page of the console, which changes nothing and whose reply the other site cannot read. */
function isVisit({ method, headers, routeOptions }: FastifyRequest): boolean {
  return method === "GET" && headers["sec-fetch-dest"] === "document" && !routeOptions.url?.startsWith("/api/");
}

/** Returns why a request is refused, if it is. */
export function guard(allowedHosts: readonly string[]): (request: FastifyRequest) => DownbeatError | undefined {
  const stated = new Set(allowedHosts.map(nameOf));
  const names = new Set([...LOOPBACK_NAMES, ...stated]);

  function isCrossSite({ origin, host, "sec-fetch-site": site }: IncomingHttpHeaders): boolean {
    if (site !== undefined && site !== "same-origin" && site !== "none") return true;
    if (origin === undefined) return false;
    // A proxy in front may have rewritten Host.
    const from = origin.replace(/^https?:\/\//, "");
    return from !== host && !stated.has(nameOf(from));
  }

  return (request) => {
    const name = nameOf(request.headers.host ?? "");
    // Any other name may be one that an attacker's DNS has pointed at this machine.
    if (!names.has(name)) {
      return new DownbeatError(
        "FORBIDDEN",
        `The Host '${cut(name, 100)}' is not this server's; if it should be, start it with --allowed-host`,
      );
    }
    if (!isCrossSite(request.headers) || isVisit(request)) return undefined;
    return new DownbeatError("FORBIDDEN", "Requests from pages of other sites are refused");
  };
}
