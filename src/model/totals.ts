import { z } from "zod";
import { runKindSchema } from "./run.ts";

export const periodSchema = z.enum(["DAY", "WEEK", "MONTH"]);
export type Period = z.output<typeof periodSchema>;

const countsSchema = z.object({
  ended: z.int().describe("A run that is retried ends again"),
  completed: z.int(),
  failed: z.int().describe("With those that timed out; of retry items, the dead letters"),
  terminated: z.int(),
  successRate: z.number().optional().describe("From 0 to 1, of those that completed or failed; absent if none did"),
});
export type Counts = z.output<typeof countsSchema>;

export const totalsSchema = z
  .object({
    zoneId: z.string(),
    periods: z
      .array(
        z.object({
          date: z.string().describe("Its first day. A week begins on Monday"),
          start: z.int(),
          kinds: z.record(runKindSchema, countsSchema),
        }),
      )
      .describe("Oldest first; the last is still going"),
  })
  .meta({ id: "Totals" });
export type Totals = z.output<typeof totalsSchema>;
