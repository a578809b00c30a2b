import { Client, ClientError } from "./sdk.ts";
import { fetchOrLock } from "./session/lock.ts";
import { namespace } from "./session/place.ts";
import { language } from "./shell/preferences.ts";

/** The server that served this page, answering in the reader's language. A failure is shown at once, not retried. */
export function api(within = namespace): Client {
  return new Client({
    url: document.baseURI,
    namespace: within,
    language: language.get(),
    retries: 0,
    fetch: fetchOrLock,
  });
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ClientError && error.status === status;
