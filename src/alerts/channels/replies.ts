/** What the channels over HTTP share. */
import { isJsonObject, parseJsonOrText } from "../../model/json.ts";
import type { HttpResponse } from "../../outbound/http-client.ts";
import type { Outcome } from "../outbox.ts";

const LOOK_ALIKES: Record<string, string> = { "<": "‹", ">": "›", "@": "＠", "[": "［", "]": "］" };

/** Even in plain text, chats make mentions, tags and links of these. */
export const withoutMarkup = (text: string): string => text.replaceAll(/[<>@[\]]/g, (sign) => LOOK_ALIKES[sign] ?? "");

export function byStatus({ status, headers, text }: HttpResponse): Outcome {
  const seconds = Number([...headers].find(([name]) => name.toLowerCase() === "retry-after")?.[1][0]);
  return {
    delivered: status >= 200 && status < 300,
    status,
    answer: text || `HTTP ${status}`,
    isPassing: status >= 500 || status === 408 || status === 429,
    retryAfterMs: seconds > 0 ? seconds * 1000 : undefined,
  };
}

/** Bots report most errors under HTTP 200, as a code that is not 0. A reply without one did not come from the bot. */
export function byCode(response: HttpResponse, fields: readonly string[], passing: readonly number[]): Outcome {
  const outcome = byStatus(response);
  const body = parseJsonOrText(response.text);
  const code = isJsonObject(body) ? fields.map((field) => body[field]).find((one) => one !== undefined) : undefined;
  return {
    ...outcome,
    delivered: outcome.delivered && code === 0,
    isPassing: outcome.isPassing || passing.includes(Number(code)),
  };
}
