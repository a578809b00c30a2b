/** Saving many definitions of every kind at once, all or nothing. */
import { z } from "zod";
import { flag, listOf, payload, strict } from "./fields.ts";

export const APPLY_KINDS = [
  "taskDefs",
  "workflows",
  "eventHandlers",
  "calendars",
  "hooks",
  "jobs",
  "retryScenes",
  "alertRecipients",
  "alertRules",
  "schedules",
] as const;
export type ApplyKind = (typeof APPLY_KINDS)[number];

const definitions = listOf(payload);

export const applyRequestSchema = strict({
  taskDefs: definitions,
  workflows: definitions,
  eventHandlers: definitions,
  calendars: definitions,
  hooks: definitions,
  jobs: definitions,
  retryScenes: definitions,
  alertRecipients: definitions,
  alertRules: definitions,
  schedules: definitions,
  dryRun: flag.default(false).describe("Checks everything and reports the changes, but saves nothing"),
});

const changeSchema = z.object({
  kind: z.enum(APPLY_KINDS),
  name: z.string(),
  version: z.int().optional(),
  action: z.enum(["CREATED", "UPDATED", "UNCHANGED"]),
  before: payload.optional().describe("As stored: with defaults filled in, and without the times of saving"),
  after: payload,
});
export type AppliedChange = z.output<typeof changeSchema>;

export const applyReplySchema = z.object({
  changes: z.array(changeSchema),
  warnings: z.array(z.object({ path: z.string(), message: z.string() })),
});
export type ApplyReply = z.output<typeof applyReplySchema>;
