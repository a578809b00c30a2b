/** A hook's call as an event. Senders label their bodies loosely, so the first character decides. */
import { createHmac, timingSafeEqual } from "node:crypto";
import { parse as parseForm } from "node:querystring";
import type { FastifyRequest } from "fastify";
import { invalid, messageOf } from "../model/errors.ts";
import { type JsonObject, isJsonObject } from "../model/json.ts";
import { payloadProblem } from "../model/payload.ts";
import { jsonBody, textBody } from "./body.ts";

/** How old a signed timestamp may be. */
const TOLERANCE_MS = 300_000;

async function xmlBody(text: string): Promise<JsonObject> {
  const { XMLParser } = await import("fast-xml-parser");
  try {
    if (/<!(DOCTYPE|ENTITY)/.test(text.replaceAll(/<!\[CDATA\[.*?(\]\]>|$)/gs, "")))
      throw new Error("a DOCTYPE is not read");
    const options = {
      parseTagValue: false,
      ignoreAttributes: false,
      attributeNamePrefix: "_",
      ignorePiTags: true,
      htmlEntities: true,
    };
    const [root] = Object.values(new XMLParser(options).parse(text, true) as JsonObject);
    const problem = payloadProblem("it", root ?? null);
    if (problem) throw new Error(problem);
    return isJsonObject(root) ? root : { payload: root ?? null };
  } catch (error) {
    throw invalid([{ path: "", message: `The body is not XML: ${messageOf(error)}` }]);
  }
}

export async function hookBody(request: FastifyRequest): Promise<JsonObject> {
  const text = textBody(request).trim();
  const type = request.headers["content-type"] ?? "";
  if (text.startsWith("<")) return xmlBody(text);
  if (/^([[{]|$)/.test(text) || type.includes("json")) {
    const value = jsonBody(request);
    return isJsonObject(value) ? value : { payload: value };
  }
  if (!type.includes("x-www-form-urlencoded")) return { payload: text };
  try {
    decodeURIComponent(text.replaceAll(/%(?![\da-f]{2})/gi, ""));
  } catch {
    throw invalid([{ path: "", message: "The form is not encoded as UTF-8; send it as UTF-8" }]);
  }
  return { ...parseForm(text, "&", "=", { maxKeys: 0 }) } as JsonObject;
}

/** Takes `HEX`, `BASE64`, `sha256=HEX`, and `t=SECONDS,v1=HEX` over the time, a dot and the body. */
export function isSigned(header: string, body: Buffer, secret: string, now: number): boolean {
  const seconds = /(?:^|,)t=(\d+)/.exec(header)?.[1];
  if (seconds && Math.abs(now - Number(seconds) * 1000) > TOLERANCE_MS) return false;
  const expected = createHmac("sha256", secret)
    .update(seconds ? `${seconds}.` : "")
    .update(body)
    .digest();
  return header.split(",").some((part) => {
    const text = part.trim().replace(/^(sha256|v1)=/, "");
    const given = Buffer.from(text, text.length === 64 ? "hex" : "base64");
    return given.length === expected.length && timingSafeEqual(given, expected);
  });
}
