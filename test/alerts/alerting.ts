import { expect, onTestFinished, vi } from "vitest";
import { type Api, eventually } from "../support/api.ts";
import { task } from "../support/tasks.ts";
import { startBot } from "./stand-ins.ts";

/** Moves the clock of this process, and so of its servers on SQLite, ahead until the test ends. */
export function useClock(): (ms: number) => void {
  const real = Date.now.bind(Date);
  let ahead = 0;
  const spy = vi.spyOn(Date, "now").mockImplementation(() => real() + ahead);
  onTestFinished(() => spy.mockRestore());
  return (ms) => void (ahead += ms);
}

export const ending = (terminationStatus: string, terminationReason?: string) => [
  task("TERMINATE", "end", { terminationStatus, terminationReason }),
];

export const fail = (server: Api, name: string, reason = "It broke") =>
  server.start(ending("FAILED", reason), { name });
export const succeed = (server: Api, name: string) => server.start(ending("COMPLETED"), { name });

/** A recipient and a rule, both called `name`. */
export async function listen(server: Api, rule: object, { name = "ops", channel = "WEBHOOK", ...more } = {}) {
  const bot = await startBot(channel);
  await server.ok(`PUT /alerts/recipients/${name}`, { ...bot.recipient, ...more });
  await server.ok(`PUT /alerts/rules/${name}`, { recipients: [name], ...rule });
  const alerts = () => bot.accepted.flatMap((body) => body.alerts);
  return {
    ...bot,
    alerts,
    /** Waits for an alert with these fields. */
    heard: (fields: object) =>
      eventually(() => {
        const found = alerts().find((alert) => expect.objectContaining(fields).asymmetricMatch(alert));
        expect(found, `${JSON.stringify(fields)} among ${JSON.stringify(alerts())}`).toBeDefined();
        return found;
      }),
  };
}

export const deliveries = async (server: Api, query = "") =>
  (await server.ok(`GET /alerts/deliveries?${query}`)).results;
