import type { ChannelName } from "../../model/alert.ts";
import type { Channel } from "../channel.ts";
import { dingtalk } from "./dingtalk.ts";
import { email } from "./email.ts";
import { feishu } from "./feishu.ts";
import { slack } from "./slack.ts";
import { webhook } from "./webhook.ts";
import { wecom } from "./wecom.ts";

export const CHANNELS: Record<ChannelName, Channel> = {
  DINGTALK: dingtalk,
  EMAIL: email,
  FEISHU: feishu,
  SLACK: slack,
  WEBHOOK: webhook,
  WECOM: wecom,
};
