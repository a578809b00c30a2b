/** The call that an HTTP task makes. */
import { STATUS_CODES } from "node:http";
import { z } from "zod";
import type { EffectResult } from "../engine/hand-outs.ts";
import { isRefusal, messageOf } from "../model/errors.ts";
import { emptyPayload, integer, lenient, parse } from "../model/fields.ts";
import { type Json, isJsonObject, parseJsonOrText, stringifyJson, toText } from "../model/json.ts";
import { LIMITS } from "../model/limits.ts";
import { cut } from "../model/payload.ts";
import { effectQueueId } from "../model/queue.ts";
import type { TaskView } from "../model/run.ts";
import type { HttpClient, HttpRequest, HttpResponse } from "../outbound/http-client.ts";
import type { Effect } from "../runtime/effects.ts";

const BODY_SHOWN = 300;

const requestSchema = lenient({
  uri: z.string(),
  method: z
    .string()
    .toUpperCase()
    .pipe(z.enum(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"])),
  headers: emptyPayload,
  body: z.custom<Json>().optional(),
  accept: z.union([z.string(), z.array(z.string())]).default("application/json"),
  contentType: z.string().default("application/json"),
  connectionTimeOut: integer(0).default(3000),
  readTimeOut: integer(0).default(3000),
});

/** By the client's error code. */
const CAUSES: Record<string, string> = {
  UND_ERR_CONNECT_TIMEOUT: "No connection was made within connectionTimeOut",
  UND_ERR_HEADERS_TIMEOUT: "No reply came within readTimeOut",
  UND_ERR_BODY_TIMEOUT: "The reply stalled for longer than readTimeOut",
  UND_ERR_RES_EXCEEDED_MAX_SIZE: `The reply is over the limit of ${LIMITS.httpResponseBytes / 2 ** 20} MB`,
};

function encoded(body: Json, contentType: string): string {
  if (!isJsonObject(body) || !contentType.includes("x-www-form-urlencoded")) return toText(body);
  const fields = Object.entries(body).flatMap(([key, value]) =>
    [value].flat().map((item): [string, string] => [key, toText(item)]),
  );
  return new URLSearchParams(fields).toString();
}

function requestOf({ inputData, taskId, trace }: TaskView): HttpRequest {
  const isNested = inputData.http_request != null;
  const given = parse(requestSchema, isNested ? inputData.http_request : inputData, isNested ? "http_request" : "");
  // A call may be repeated after a crash, and this lets its receiver tell.
  const headers = new Headers({
    accept: [given.accept].flat().join(", "),
    "content-type": given.contentType,
    "downbeat-task-id": taskId,
    ...trace,
  });
  for (const [name, value] of Object.entries(given.headers)) {
    try {
      if (value !== null) headers.set(name, toText(value));
    } catch {
      // The library's message would quote the value, which may be a secret.
      throw new Error(
        `The header ${stringifyJson(cut(name, 100))} holds a line break or a character that headers cannot carry`,
      );
    }
  }
  const body = given.body === undefined ? undefined : encoded(given.body, headers.get("content-type") ?? "");
  return {
    uri: given.uri,
    method: given.method,
    headers,
    body,
    connectMs: given.connectionTimeOut,
    readMs: given.readTimeOut,
  };
}

function resultOf({ status: statusCode, headers, text }: HttpResponse): EffectResult {
  const reasonPhrase = STATUS_CODES[statusCode] ?? "";
  const body = text === "" ? null : parseJsonOrText(text);
  const output = { response: { statusCode, reasonPhrase, headers: Object.fromEntries(headers), body } };
  if (statusCode >= 200 && statusCode < 300) return { outcome: { status: "COMPLETED", output } };
  const reason = `The reply was ${statusCode} ${reasonPhrase}${text ? `: ${cut(text, BODY_SHOWN)}` : ""}`;
  return { outcome: { status: "FAILED", output, reason } };
}

export function httpEffect(client: Pick<HttpClient, "send">): Effect {
  return {
    queue: effectQueueId("HTTP"),
    async perform({ task }, signal) {
      try {
        return resultOf(await client.send(requestOf(task), signal));
      } catch (error) {
        signal.throwIfAborted();
        const cause = error instanceof AggregateError ? (error.errors[0] as unknown) : error;
        const reason = CAUSES[(error as { code?: string }).code ?? ""] ?? messageOf(cause);
        const status = isRefusal(error) ? "FAILED_WITH_TERMINAL_ERROR" : "FAILED";
        return { outcome: { status, output: { response: reason }, reason } };
      }
    },
  };
}
