/** W3C trace context. Downbeat records no spans, so it passes the caller's on as it came. */
import { z } from "zod";

export const traceSchema = z
  .object({ traceparent: z.string(), tracestate: z.string().optional() })
  .describe("The W3C trace context of the request that started the run");
export type Trace = z.output<typeof traceSchema>;

const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}$/;
const TRACESTATE = /^[ -~]{1,512}$/;

/** The standard has a receiver ignore a context that is malformed. */
export function traceOf({ traceparent, tracestate }: Record<string, unknown>): Trace | undefined {
  if (typeof traceparent !== "string" || !TRACEPARENT.test(traceparent)) return undefined;
  return typeof tracestate === "string" && TRACESTATE.test(tracestate) ? { traceparent, tracestate } : { traceparent };
}
