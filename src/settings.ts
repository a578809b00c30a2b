/** Every setting. Each is a flag, a `DOWNBEAT_*` variable and a key of the config file, all made from this schema. */
import { closest } from "fastest-levenshtein";
import { z } from "zod";
import { explainUnknownZone, findZone } from "./calendar/zone.ts";
import { invalid } from "./model/errors.ts";
import { flag, integer, problemsOf } from "./model/fields.ts";
import { type Json, type JsonObject, isJsonObject } from "./model/json.ts";

const isLoopback = (host: string): boolean => /^(localhost|127(\.\d{1,3}){3}|::1)$/.test(host);
const commaList = (value: unknown): unknown =>
  typeof value === "string" ? value.split(",").map((item) => item.trim()) : value;

export const settingsSchema = z.strictObject({
  port: integer(0, 65_535).default(8080).describe("the port to listen on; 0 picks a free one"),
  host: z
    .string()
    .refine(isLoopback, "must be a loopback address, as the server has no log-in; put a proxy that has one in front")
    .default("127.0.0.1")
    .describe("the address to listen on"),
  allowedHost: (
    z.preprocess(
      commaList,
      z.array(z.string().regex(/^[^/\s]+$/, "must be a host name, without http://")),
    ) as z.ZodType<string[], string[]>
  )
    .default([])
    .describe("further names by which clients call the server, with commas between"),
  db: z
    .string()
    .refine((path) => path !== ":memory:", "must be a file or a database's URL, as every change is written to disk")
    .default("data/downbeat.db")
    .describe("a SQLite file, or a postgres:// or mysql:// URL"),
  logLevel: z
    .enum(["debug", "info", "warn", "error", "silent"])
    .default("info")
    .describe("debug, info, warn, error or silent"),
  logFormat: z.enum(["json", "text"]).optional().describe("json or text (default: text on a terminal)"),
  shutdownSeconds: integer(0, 3600)
    .default(10)
    .describe("how long work in hand may take once the server is told to stop"),
  retentionDays: integer(0, 36_500)
    .default(30)
    .describe("how long history is kept where a workflow does not say; 0 means for ever"),
  scheduler: flag.default(true).describe("whether this node fires schedules and serves their routes"),
  defaultZone: z
    .string()
    .refine((id) => findZone(id) !== undefined, { error: ({ input }) => explainUnknownZone(String(input)) })
    .default("UTC")
    .describe("the zone of a schedule that names none"),
  requireZone: flag.default(false).describe("refuse a schedule that names no zone"),
  schedulerDelayMs: integer(0).default(0).describe("how long after its start this node fires no schedule"),
  jitterMs: integer(0).default(0).describe("the jitter of a schedule that sets none"),
  slotRecordsKept: integer(1).optional().describe("how many records of history a schedule keeps at most"),
  slotRecordsThreshold: integer(1).optional().describe("how many it may reach before it is cut back to that"),
});

export type Settings = z.output<typeof settingsSchema>;
export type SettingsInput = Partial<Settings>;
type Key = keyof Settings;

const KEYS = Object.keys(settingsSchema.shape) as Key[];
const CONDUCTOR_KEYS: Record<string, Key> = {
  enabled: "scheduler",
  "scheduler-time-zone": "defaultZone",
  "archival-max-records": "slotRecordsKept",
  "archival-max-record-threshold": "slotRecordsThreshold",
  "jitter-max-ms": "jitterMs",
  "max-schedule-jitter-ms": "jitterMs",
  "initial-delay-ms": "schedulerDelayMs",
};

export const flagOf = (key: string): string => `--${key.replaceAll(/[A-Z]/g, "-$&").toLowerCase()}`;
const variableOf = (key: string): string => `DOWNBEAT_${key.replaceAll(/[A-Z]/g, "_$&").toUpperCase()}`;

/** As in Spring, a key may be written in camelCase or with dashes. */
const plain = (key: string): string => key.toLowerCase().replaceAll(/[-_]/g, "");
const FILE_KEYS = new Map<string, Key>([
  ...KEYS.map((key) => [plain(key), key] as const),
  ...Object.entries(CONDUCTOR_KEYS).map(([name, key]) => [plain(`conductor.scheduler.${name}`), key] as const),
]);

/** A value, and how its author wrote its name. */
type Given = Map<Key, { value: unknown; source: string }>;

function dotted(value: JsonObject, prefix = ""): [string, Json][] {
  return Object.entries(value).flatMap(([key, item]): [string, Json][] =>
    isJsonObject(item) ? dotted(item, `${prefix}${key}.`) : [[prefix + key, item]],
  );
}

function fromFile(file: JsonObject, notNeeded: string[]): Given {
  const given: Given = new Map();
  for (const [source, value] of dotted(file)) {
    const key = FILE_KEYS.get(plain(source));
    const earlier = key && given.get(key);
    if (value === null) continue;
    if (!key && source.startsWith("conductor.")) notNeeded.push(source);
    else if (!key)
      throw invalid([{ path: source, message: `is not a setting; did you mean '${closest(source, KEYS)}'?` }]);
    // Conductor's two keys for jitter are both upper bounds. One that is no number stays, to be refused.
    else if (earlier && key === "jitterMs")
      given.set(
        key,
        Number(value) < Number(earlier.value) || Number.isNaN(Number(value)) ? { value, source } : earlier,
      );
    else if (earlier && earlier.value !== value)
      throw invalid([{ path: source, message: `contradicts ${earlier.source}` }]);
    else given.set(key, { value, source });
  }
  return given;
}

interface Sources {
  flags?: Record<string, unknown>;
  env?: Record<string, string | undefined>;
  file?: JsonObject;
}

/** A flag wins over a variable, and that over the file. `notNeeded` are Conductor's keys that have no effect here. */
export function readSettings({ flags = {}, env = {}, file = {} }: Sources): {
  settings: Settings;
  notNeeded: string[];
} {
  const notNeeded: string[] = [];
  const given = fromFile(file, notNeeded);
  for (const key of KEYS) {
    if (env[variableOf(key)]) given.set(key, { value: env[variableOf(key)], source: variableOf(key) });
    if (flags[key] !== undefined) given.set(key, { value: flags[key], source: flagOf(key) });
  }
  const result = settingsSchema.safeParse(Object.fromEntries(Array.from(given, ([key, { value }]) => [key, value])));
  if (result.success) return { settings: result.data, notNeeded };
  const sourceOf = (path: string): string => given.get(path.replace(/\[.*/, "") as Key)?.source ?? path;
  throw invalid(problemsOf(result.error).map(({ path, message }) => ({ path: sourceOf(path), message })));
}
