/** Who has been polling. */
import { z } from "zod";

export const pollDataSchema = z.object({
  queueName: z.string(),
  domain: z.string().optional(),
  workerId: z.string(),
  lastPollTime: z.int(),
});
export type PollData = z.output<typeof pollDataSchema>;

/** Stands in the polls of a queue for all the connected workers that serve it. */
export const FLEET_POLLER = "downbeat:fleet";

export const nodeSchema = z.object({ name: z.string(), lastSeenTime: z.int() });
export type NodeSighting = z.output<typeof nodeSchema>;

/** A worker or a node that has polled this recently is online. */
export const ONLINE_MS = 30_000;
