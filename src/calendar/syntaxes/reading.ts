import type { ClockRule, Pattern } from "../pattern.ts";
import { SECOND } from "../wall-time.ts";
import { explainUnknownZone, findZone } from "../zone.ts";

interface CalendarReading {
  pattern: Pattern;
  /** What the syntax's home does at a clock change. */
  native: ClockRule;
}

/** What one syntax makes of an expression: wall times, or a fixed rate. */
export type Reading = (CalendarReading | { period: number }) & { zoneId?: string; warnings?: string[] };

/** Why a syntax refuses an expression. */
export class Refusal extends Error {}

export const MIN_PERIOD = SECOND;

export function knownZone(zoneId: string): string {
  if (!findZone(zoneId)) throw new Refusal(explainUnknownZone(zoneId));
  return zoneId;
}
