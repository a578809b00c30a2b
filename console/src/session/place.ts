/** A page's address names its namespace, as /ns/NAME/runs, so that a link opens in the right one. */
import { DEFAULT_OWNER } from "../sdk.ts";

/** The server's --base-path, or nothing. */
export const basePath = new URL(document.baseURI).pathname.replace(/\/$/, "");

const [prefix = "", named] = /^\/ns\/([^/]+)/.exec(location.pathname.slice(basePath.length)) ?? [];

/** Fixed until the page is loaded again, so nothing that was read in one namespace is ever shown in another. */
export const namespace = named === undefined ? DEFAULT_OWNER.namespace : decodeURIComponent(named);

/** What the router's addresses are under. */
export const basename = basePath + prefix || "/";

/** For a plain link, which loads the console anew. */
export function hrefIn(other: string, page = "/"): string {
  return basePath + (other === DEFAULT_OWNER.namespace ? "" : `/ns/${encodeURIComponent(other)}`) + page;
}
