/** Who has been polling. */
import { z } from "zod";

export const pollDataSchema = z.object({
  queueName: z.string(),
  domain: z.string().optional(),
  workerId: z.string(),
  lastPollTime: z.int(),
});
export type PollData = z.output<typeof pollDataSchema>;

export const workerSchema = z.object({ workerId: z.string(), queues: z.array(z.string()), lastPollTime: z.int() });
export type WorkerSighting = z.output<typeof workerSchema>;

export const nodeSchema = z.object({ name: z.string(), lastSeenTime: z.int() });
export type NodeSighting = z.output<typeof nodeSchema>;

/** A worker or a node that has polled this recently is online. */
export const ONLINE_MS = 30_000;
