import { proxyActivities } from "@temporalio/workflow";
import type { Payload } from "./racing.ts";

const { step } = proxyActivities<{ step: (payload: Payload) => Promise<Payload> }>({ startToCloseTimeout: "1m" });

export async function w3(payload: Payload): Promise<Payload> {
  return step(await step(await step(payload)));
}
