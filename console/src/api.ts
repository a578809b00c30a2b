import { Client } from "./sdk.ts";
import { language } from "./shell/preferences.ts";

/** The server that served this page, answering in the reader's language. A failure is shown at once, not retried. */
export function api(): Client {
  return new Client({ url: document.baseURI, language: language.get(), retries: 0 });
}
