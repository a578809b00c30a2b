import { createHmac } from "node:crypto";
import type { Channel } from "../channel.ts";
import { byCode, withoutMarkup } from "./replies.ts";

const THROTTLED = 11_232;

export const feishu: Channel = {
  needs: "url",
  signs: true,
  hasTokenInPath: true,
  maxBytes: 9000,
  defuse: withoutMarkup,

  async send({ url, secret, text, now }, { post }) {
    const timestamp = String(Math.floor(now / 1000));
    // Time and secret are the key here, and the message is empty.
    const signature = secret && { timestamp, sign: createHmac("sha256", `${timestamp}\n${secret}`).digest("base64") };
    const body = JSON.stringify({ ...signature, msg_type: "text", content: { text } });
    return byCode(await post(url, body), ["code", "StatusCode"], [THROTTLED]);
  },
};
