import { startStub } from "../../support/stub.ts";

/** The web site that the scenarios' HTTP tasks call. Gives its address. */
export async function startSite(): Promise<string> {
  const { url: site } = await startStub(({ method, url, headers, body }, response) => {
    const { pathname, search } = new URL(url, site);
    const { accept, "content-type": type, "x-sent": sent } = headers;
    response.setHeader("X-Site", "1");
    if (pathname === "/echo") return { method, search, accept, type, sent, body };
    if (pathname === "/text") return response.setHeader("Content-Type", "text/plain").end("hello");
    return pathname === "/empty" ? response.writeHead(204).end() : response.writeHead(404).end('{"missing":true}');
  });
  return site;
}
