/** What an executor says of itself in the headers of every call. */
import { z } from "zod";
import { label, parse } from "../../model/fields.ts";
import { parseJsonOrText } from "../../model/json.ts";
import type { Owner } from "../../model/owner.ts";
import { labelsSchema } from "../../model/worker.ts";
import { addressOf } from "./wire.ts";

export const GATEWAY = "snail-job";
export const LANGUAGE = { java: 1, python: 2, go: 3 } as const;

const headersSchema = z.object({
  namespace: z.string().optional(),
  "group-name": z.string(),
  token: z.string().optional(),
  "host-id": label.default(""),
  "host-ip": z.union([z.ipv4(), z.ipv6(), label.regex(/^[\w.-]+$/)], { error: "must be an address or a host's name" }),
  "host-port": z.coerce.number().int().min(1).max(65_535),
  "system-version": z.string().optional(),
  label: z.string().transform(parseJsonOrText).pipe(labelsSchema).optional(),
});

/** Kept with an executor's session. */
export type Details = {
  host: string;
  port: number;
  /** The namespace, as it names that. */
  namespaceId?: string;
  language: number;
  /** Changes when it is started again. */
  process?: string;
  /** The jobs' handlers that it has registered, which clients do from 1.6 on. */
  handlers?: string[];
};

export interface Headers {
  group: string;
  token?: string;
  address: string;
  version?: string;
  labels?: Record<string, string>;
  details: Details;
}

/** One that has been admitted. */
export interface Caller extends Headers, Owner {
  session: string;
}

export function readHeaders(given: Record<string, unknown>): Headers {
  const headers = parse(headersSchema, given, "headers");
  const { "host-id": id, "host-ip": host, "host-port": port, "system-version": version } = headers;
  const language = id.startsWith("py-") ? LANGUAGE.python : id.startsWith("go-") ? LANGUAGE.go : LANGUAGE.java;
  // Early Python clients make up a new id for each call.
  const process = language === LANGUAGE.python && !version ? undefined : id;
  const { state: _alwaysUp, ...labels } = headers.label ?? {};
  return {
    group: headers["group-name"],
    token: headers.token,
    address: addressOf({ host, port }),
    version,
    labels: headers.label && labels,
    details: { host, port, namespaceId: headers.namespace, language, process },
  };
}

/** The client's own settings: no alerts that it sends itself, and its default deadline for every scene. */
export function settingsFor({ version = "1.5.0" }: Headers): string | typeof SETTINGS | null {
  // Either form is an error to the releases that expect the other. All take none.
  if (!/^\d/.test(version)) return null;
  return /^1\.[0-7]\./.test(version) ? JSON.stringify(SETTINGS) : SETTINGS;
}

const SETTINGS = { version: 1, sceneList: [], notifyList: [] };
