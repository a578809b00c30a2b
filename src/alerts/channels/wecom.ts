import type { Channel } from "../channel.ts";
import { byCode, withoutMarkup } from "./replies.ts";

/** Too fast, and busy. */
const PASSING = [45_009, -1];

export const wecom: Channel = {
  needs: "url",
  maxBytes: 2048,
  defuse: withoutMarkup,

  async send({ url, text }, { post }) {
    return byCode(await post(url, JSON.stringify({ msgtype: "text", text: { content: text } })), ["errcode"], PASSING);
  },
};
