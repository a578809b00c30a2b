import { z } from "zod";

export interface Page<T> {
  totalHits: number;
  /** Set when counting stopped at the limit, so that there are more hits than `totalHits`. */
  totalHitsCapped?: boolean;
  results: T[];
}

export function pageSchema<T>(item: z.ZodType<T>): z.ZodType<Page<T>> {
  return z.object({ totalHits: z.int(), totalHitsCapped: z.boolean().optional(), results: z.array(item) });
}

export interface BulkReply<T = string> {
  bulkSuccessfulResults: T[];
  bulkErrorResults: Record<string, string>;
}

export const bulkReplySchema = z
  .object({ bulkSuccessfulResults: z.array(z.unknown()), bulkErrorResults: z.record(z.string(), z.string()) })
  .meta({ id: "BulkResponse" });
