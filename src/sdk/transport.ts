/** One request on the wire. A redirect is never followed: it would turn a POST into a GET, whose 200 passes for success. */
export interface Request {
  url: string;
  method: string;
  headers: Record<string, string>;
  body: string | undefined;
}

export interface Reply {
  status: number;
  headers: Pick<Headers, "get">;
  text: string;
}

export type Transport = (request: Request) => { reply: Promise<Reply>; abort(this: void): void };

export function overFetch(given?: typeof fetch): Transport {
  return ({ url, ...request }) => {
    const aborting = new AbortController();
    async function send(): Promise<Reply> {
      const response = await (given ?? fetch)(url, { ...request, redirect: "manual", signal: aborting.signal });
      return { status: response.status || 302, headers: response.headers, text: await response.text() };
    }
    return { reply: send(), abort: () => aborting.abort() };
  };
}
