import { type Logger, pino } from "pino";
import type { Settings } from "./settings.ts";

/** One JSON object a line for programs, or short coloured lines for people. */
export async function createLogger({
  logLevel: level,
  logFormat,
}: Pick<Settings, "logLevel" | "logFormat">): Promise<Logger> {
  const isText = logFormat ? logFormat === "text" : process.stdout.isTTY;
  if (!isText) return pino({ level, formatters: { level: (label) => ({ level: label }) } }, process.stdout);
  const { default: pretty } = await import("pino-pretty");
  return pino(
    { level },
    pretty({ ignore: "pid,hostname", translateTime: "SYS:HH:MM:ss", singleLine: true, sync: true }),
  );
}
