/** The last column of a crontab line. */
import { posix } from "node:path";

/** Programs that say nothing about a job, because they run another or prepare for it. */
export const RUNNERS =
  /^(?:(?:ba|z|da|k)?sh|python[\d.]*|php[\d.]*|perl|ruby|node|java|env|exec|nice|ionice|nohup|timeout|flock|sudo|chronic|bundle|npx|run-parts)$/;
const PREPARING = /^(?:cd|test|\[|\.|source|export|sleep|umask|command|set)$/;

/** The first `%` ends the command. The rest is its standard input, in which each further one is a line break. */
export function splitAtPercent(written: string): { command: string; stdin: string } {
  const parts = [""];
  for (const [token] of written.matchAll(/\\.?|%|[^\\%]+/gs)) {
    if (token === "%") parts.push("");
    else {
      const isUnescaped = token === String.raw`\%` || (token === "\\\\" && parts.length === 1);
      parts[parts.length - 1] += isUnescaped ? token.slice(1) : token;
    }
  }
  const [command = "", ...lines] = parts;
  const stdin = lines.join("\n");
  return { command: command.trim(), stdin: stdin === "" || stdin.endsWith("\n") ? stdin : `${stdin}\n` };
}

/** What a person would call it: `cleanup` for `cd /srv/app && python3 cleanup.py`. */
export function nameFor(command: string): string {
  for (const step of command.split(/&&|\|\||[;|]/)) {
    const words = (step.split(/[<>]/)[0] ?? "").split(/[\s"'(){}]+/).filter(Boolean);
    if (PREPARING.test(words[0] ?? "")) continue;
    const program = words
      .filter((word) => !/^-|^\d+[smh]?$|=|\.(?:lock|lockfile|pid)$/.test(word))
      .map((word) => posix.basename(word))
      .find((word) => !RUNNERS.test(word));
    const name = program
      ?.replace(/(?<=.)\.(?:sh|py|php|pl|rb|[cm]?js|jar)$/, "")
      .replaceAll(/[^\p{L}\p{N}_.-]+/gu, "-");
    if (name && /[\p{L}\p{N}]/u.test(name)) return name.replace(/^[.-]+/, "");
  }
  return "job";
}
