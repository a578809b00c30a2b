import { createHmac } from "node:crypto";
import type { Channel } from "../channel.ts";
import { byCode, withoutMarkup } from "./replies.ts";

/** Too fast (two codes), busy, and out of quota. */
const PASSING = [130_101, 410_100, -1, 90_030];

export const dingtalk: Channel = {
  needs: "url",
  signs: true,
  maxBytes: 9000,
  defuse: withoutMarkup,

  async send({ url, secret, text, now }, { post }) {
    const signed = new URL(url);
    if (secret) {
      signed.searchParams.set("timestamp", String(now));
      signed.searchParams.set("sign", createHmac("sha256", secret).update(`${now}\n${secret}`).digest("base64"));
    }
    const body = JSON.stringify({ msgtype: "text", text: { content: text } });
    return byCode(await post(signed.href, body), ["errcode"], PASSING);
  },
};
