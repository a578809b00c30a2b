import { z } from "zod";
import { runStatusSchema } from "./run.ts";
import { scheduleViewSchema } from "./schedule.ts";

export const overviewSchema = z.object({
  running: z.int(),
  runningCapped: z.boolean().optional().describe("Set when counting stopped at its limit"),
  outcomes: z
    .array(z.object({ hour: z.int().describe("Its start"), status: runStatusSchema, count: z.int() }))
    .describe("How many runs ended in each hour of the last eight days. A run that is retried ends again"),
  failing: z
    .array(z.object({ workflowName: z.string(), failed: z.int(), ended: z.int() }))
    .describe("The ten workflows that failed or timed out most in the last seven days"),
  nextDue: z.array(scheduleViewSchema).describe("The ten schedules that fire next"),
  unpolledQueues: z
    .array(z.object({ queueName: z.string(), size: z.int(), lastPollTime: z.int().optional() }))
    .describe("Queues that hold tasks, and that no online worker polls"),
});
export type Overview = z.output<typeof overviewSchema>;
