import { tidy } from "./pasted-text.ts";
import { HOUR, wallTime } from "./wall-time.ts";
import { findZone, instantOf, offsetAt, type Zone, zoneOf } from "./zone.ts";

const MAX_LENGTH = 100;
const DATE_TIME = /^(\d{4})-(\d\d?)-(\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([a-z+-].*)?)?$/i;

/** Hours east of UTC. */
const ABBREVIATIONS: Record<string, number> = {
  HST: -10,
  AKST: -9,
  AKDT: -8,
  PST: -8,
  PDT: -7,
  MST: -7,
  MDT: -6,
  CST: -6,
  CDT: -5,
  EST: -5,
  EDT: -4,
  WET: 0,
  WEST: 1,
  BST: 1,
  CET: 1,
  CEST: 2,
  EET: 2,
  EEST: 3,
  MSK: 3,
  HKT: 8,
  SGT: 8,
  AWST: 8,
  JST: 9,
  KST: 9,
  ACST: 9.5,
  ACDT: 10.5,
  AEST: 10,
  AEDT: 11,
  NZST: 12,
  NZDT: 13,
};

/** Java reads an abbreviation as the local zone's own when it can: in China, CST is not US Central. */
const LOCAL_MEANINGS: Record<string, number[]> = { CST: [8], IST: [5.5, 2, 1] };

/** Reads `yyyy-MM-dd[ HH:mm[:ss][ zone]]` and ISO 8601. A text that names no zone is read in `zoneId`. */
export function parseInstant(text: string, zoneId: string): number | undefined {
  const localZone = zoneOf(zoneId);
  const match = text.length <= MAX_LENGTH && DATE_TIME.exec(tidy(text));
  if (!match) return undefined;
  const [, year, month, day, hour = 0, minute = 0, second = 0, fraction = "", zoneText] = match;
  const whole = wallTime(Number(year), Number(month), Number(day), Number(hour), Number(minute), Number(second));
  if (whole === undefined) return undefined;
  const wall = whole + Number(fraction.padEnd(3, "0").slice(0, 3));
  if (zoneText === undefined) return instantOf(wall, localZone);

  const offset = abbreviatedOffset(zoneText.toUpperCase(), wall, localZone);
  if (offset !== undefined) return wall - offset;
  // Java prints "+08:00[Asia/Shanghai]", where the offset alone fixes the instant.
  const zone = findZone(zoneText.replace(/\[[^[]+\]$/, ""));
  return zone && instantOf(wall, zone);
}

function abbreviatedOffset(name: string, wall: number, localZone: Zone): number | undefined {
  const localOffset = offsetAt(instantOf(wall, localZone), localZone);
  if (LOCAL_MEANINGS[name]?.includes(localOffset / HOUR)) return localOffset;
  const hours = ABBREVIATIONS[name];
  return hours === undefined ? undefined : hours * HOUR;
}
