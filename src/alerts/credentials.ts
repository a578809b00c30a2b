/** A recipient's secrets: its signing key, and the parts of its URL that let anyone post. */
import type { Seal } from "../access/seal.ts";
import { HIDDEN } from "../model/access.ts";
import type { Recipient } from "../model/alert.ts";
import { DownbeatError, invalid } from "../model/errors.ts";
import { CHANNELS } from "./channels/index.ts";

export interface Credentials {
  url?: string;
  secret?: string;
}

const placeOf = (namespace: string, name: string): string => JSON.stringify(["recipient", namespace, name]);

/** The URL as it may be shown, and what that hides. */
export function maskedUrl(text: string, { channel }: Recipient): { url: string; hidden: string[] } {
  const url = new URL(text);
  const hidden: string[] = [];
  const hide = (value: string): string => (hidden.push(value), HIDDEN);
  if (url.password) url.password = hide(url.password);
  else if (url.username) url.username = hide(url.username);
  url.search = url.search.replaceAll(/(?<==)[^&]+/g, hide);
  if (CHANNELS[channel].hasTokenInPath) url.pathname = url.pathname.replace(/[^/]+(?=\/*$)/, hide);
  return { url: hidden.length > 0 ? url.href : text, hidden };
}

export function credentialsOf(seal: Seal, namespace: string, { name, url, sealed }: Recipient): Credentials {
  if (!sealed) return { url };
  const opened = seal.open(sealed, placeOf(namespace, name));
  if (opened) return JSON.parse(opened) as Credentials;
  throw new DownbeatError("UNAVAILABLE", `This node's DOWNBEAT_SECRET_KEY does not open the recipient '${name}'`);
}

function checkFields(recipient: Recipient): void {
  const { channel, url } = recipient;
  const { needs, signs } = CHANNELS[channel];
  if (!recipient[needs]) throw invalid([{ path: needs, message: `is required for ${channel}` }]);
  const stray = (["url", "to", "secret"] as const).find(
    (field) => recipient[field] && field !== needs && !(signs && field === "secret"),
  );
  if (stray) throw invalid([{ path: stray, message: `does not apply to ${channel}` }]);
  if (url && !(/^https?:\/\//i.test(url) && URL.canParse(url)))
    throw invalid([{ path: "url", message: "must be a URL that starts with http:// or https://" }]);
}

/** Turns a recipient as it was sent into one to be stored. The same secrets keep their stored form, so nothing changes. */
export function sealRecipient(seal: Seal, namespace: string, recipient: Recipient, stored?: Recipient): void {
  checkFields(recipient);
  const opened = stored?.sealed && seal.open(stored.sealed, placeOf(namespace, recipient.name));
  const before = opened ? (JSON.parse(opened) as Credentials) : {};
  const kept = (path: keyof Credentials, canKeep: boolean): string | undefined => {
    if (canKeep && before[path]) return before[path];
    throw invalid([{ path, message: `holds ${HIDDEN}, but there is no such value to keep; give it in full` }]);
  };
  const isSameChannel = stored?.channel === recipient.channel;
  const url = recipient.url?.includes(HIDDEN)
    ? kept("url", isSameChannel && recipient.url === stored.url)
    : recipient.url;
  const given = recipient.secret ?? (isSameChannel ? before.secret : undefined);
  const secret = (given === HIDDEN ? kept("secret", isSameChannel) : given) || undefined;

  recipient.url = url && maskedUrl(url, recipient).url;
  recipient.secret = secret && HIDDEN;
  if (recipient.url === url && !secret) return;
  const text = JSON.stringify({ url, secret });
  recipient.sealed = text === opened ? stored?.sealed : seal.close(text, placeOf(namespace, recipient.name));
}
