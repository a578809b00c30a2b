import { type DownbeatError, invalid } from "../model/errors.ts";
import { type Syntax, SYNTAXES } from "../model/timing.ts";
import { describePattern, describeRate } from "./describe.ts";
import { tidy } from "./pasted-text.ts";
import { likelyRepairs } from "./repairs.ts";
import { readCrontab } from "./syntaxes/crontab.ts";
import { readEventBridge } from "./syntaxes/eventbridge.ts";
import { readKubernetes } from "./syntaxes/kubernetes.ts";
import { readQuartz } from "./syntaxes/quartz.ts";
import { type Reading, Refusal } from "./syntaxes/reading.ts";
import { readSpring } from "./syntaxes/spring.ts";
import { readSystemd } from "./syntaxes/systemd.ts";

export interface Expression {
  syntax: Syntax;
  reading: Reading;
  warnings: string[];
}

const MAX_LENGTH = 1000;

const READERS: Record<Syntax, (text: string) => Reading> = {
  SPRING: readSpring,
  CRONTAB: readCrontab,
  KUBERNETES: readKubernetes,
  QUARTZ: readQuartz,
  EVENTBRIDGE: readEventBridge,
  SYSTEMD: readSystemd,
};

/** The syntax that shares a guessed one's shape, and may mean other days by it. */
const LOOKALIKES: Partial<Record<Syntax, Syntax>> = { SPRING: "QUARTZ", CRONTAB: "KUBERNETES" };

export function parseExpression(typed: string, stated: Syntax | undefined): Expression {
  if (typed.length > MAX_LENGTH) throw badExpression(`a cron expression has at most ${MAX_LENGTH} characters`);
  const text = tidy(typed);
  if (text === "") throw badExpression("the cron expression is empty; 0 0 9 * * * would mean 09:00 every day");

  const syntax = stated ?? guessSyntax(text);
  const reading = attempt(text, syntax);
  if (reading instanceof Refusal) throw refused(text, syntax, reading.message);
  const warnings = reading.warnings ?? [];
  if (stated) return { syntax, reading, warnings };
  // Only someone who asks for a syntax by name gets its traps.
  if (warnings[0]) throw refused(text, syntax, warnings[0]);
  return { syntax, reading, warnings: lookalikeWarnings(text, syntax, reading) };
}

function attempt(text: string, syntax: Syntax): Reading | Refusal {
  try {
    return READERS[syntax](text);
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

function accepts(syntax: Syntax, text: string): boolean {
  const reading = attempt(text, syntax);
  return !(reading instanceof Refusal) && !reading.warnings?.length;
}

function guessSyntax(text: string): Syntax {
  if (/^(?:cron|rate|at) ?\(/i.test(text)) return "EVENTBRIDGE";
  if (/^(?:@every|(?:CRON_)?TZ=)/.test(text)) return "KUBERNETES";
  if (/^@\D/.test(text)) return "SPRING";
  const fields = text.split(" ").length;
  if (fields > 6) return "QUARTZ";
  if (fields === 6) return "SPRING";
  if (fields === 5) return !accepts("CRONTAB", text) && accepts("KUBERNETES", text) ? "KUBERNETES" : "CRONTAB";
  return fields <= 2 || /^[a-z]|:/i.test(text) ? "SYSTEMD" : "CRONTAB";
}

function lookalikeWarnings(text: string, syntax: Syntax, reading: Reading): string[] {
  const lookalike = LOOKALIKES[syntax];
  const other = lookalike && attempt(text, lookalike);
  if (!other || other instanceof Refusal) return [];
  const [ours, theirs] = [meaningOf(reading), meaningOf(other)];
  if (ours === theirs) return [];
  return [
    `This cron expression is read as ${syntax}: "${ours}". As ${lookalike} it would mean "${theirs}". Set syntax to choose.`,
  ];
}

function meaningOf(reading: Reading): string {
  return "pattern" in reading ? describePattern(reading.pattern, "en") : describeRate(reading.period, "en");
}

function badExpression(message: string): DownbeatError {
  return invalid([{ path: "cronExpression", message }]);
}

function refused(text: string, syntax: Syntax, reason: string): DownbeatError {
  const sentences = [`'${text}' is not a valid ${syntax} cron expression: ${reason.replace(/[^?]$/, "$&.")}`];
  const repaired = likelyRepairs(text, syntax).find((repair) => accepts(syntax, repair));
  if (repaired) sentences.push(`Did you mean '${repaired}' (${meaningOf(READERS[syntax](repaired))})?`);
  const others = SYNTAXES.filter((other) => accepts(other, text));
  if (others.length > 0) sentences.push(`It is valid with syntax ${others.join(" or ")}.`);
  else if (!repaired && text.includes("?") && accepts("EVENTBRIDGE", `cron(${text})`)) {
    sentences.push(`If it comes from EventBridge, write 'cron(${text})'.`);
  }
  return badExpression(sentences.join(" "));
}
