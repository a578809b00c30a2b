/** The weather example on Conductor's published clients: each registers it, runs its workers and starts two runs. */
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { member, useClosedServers } from "../support/access.ts";
import { useServers } from "../support/server.ts";
import { java, lacksJava, lacksPython, python, run } from "./clients.ts";

const HERE = import.meta.dirname;
const WORKFLOW = resolve(HERE, "../../examples/weather/workflow.json");

const clients = [
  { name: "conductor-client-spring 3.3.6 under Spring Boot", skip: lacksJava(11), prepare: () => java("spring", 11) },
  { name: "the current Java client", skip: lacksJava(21), prepare: () => java("java", 21) },
  { name: "conductor-python", skip: lacksPython(), prepare: python },
  { name: "the JavaScript SDK", skip: false, prepare: async () => ["node", join(HERE, "javascript/weather.js")] },
];

const [startOpen, startClosed] = [useServers(), useClosedServers()];

/** The client gets a token of a group in another namespace. The old one's workers can send none, and come by address. */
async function behindLogin(client: string) {
  const root = await startClosed();
  await root.ok("PUT /namespaces/prod");
  const admin = root.as(root.token, "prod");
  await admin.ok("PUT /groups/weather", { tokenlessFrom: client.includes("3.3.6") ? ["127.0.0.1"] : [] });
  const server = await member(admin, "weather");
  return { server, keys: { CONDUCTOR_AUTH_KEY: "weather-EDITOR", CONDUCTOR_AUTH_SECRET: server.token } };
}

for (const { name, skip, prepare } of clients) {
  describe.skipIf(skip)(`${name}`, () => {
    test.each(["off", "on"])("warns about the hot city and not about the mild one, with log-in %s", async (login) => {
      const [command, ...args] = await prepare();
      const { server, keys } = login === "on" ? await behindLogin(name) : { server: await startOpen(), keys: {} };

      const printed = await run(command, [...args, `${server.url}/api`, WORKFLOW], keys);
      const runs = Array.from(printed.matchAll(/^RUN (.*)$/gm), ([, json]) => JSON.parse(json));

      expect(runs.map(({ found }) => found)).toEqual(["COMPLETED", "COMPLETED"]);
      expect(runs[0].output).toEqual({ temperature: 38, sent: "广州气温为38度" });
      expect({ sent: null, ...runs[1].output }).toEqual({ temperature: 18, sent: null });

      const { tasks } = await server.run(runs[0].id);
      expect(tasks).toMatchObject([
        { taskType: "queryWeather", status: "COMPLETED", pollCount: 1 },
        { taskType: "SWITCH", status: "COMPLETED" },
        { taskType: "sendMessage", status: "COMPLETED", pollCount: 1 },
      ]);
      expect(await server.ok(`GET /tasks/${tasks[2].taskId}/log`)).toMatchObject([{ log: "set sent" }]);
      const taskDefs = await server.ok("GET /metadata/taskdefs");
      expect(taskDefs.map((taskDef) => taskDef.name)).toEqual(["queryWeather", "sendMessage"]);
    });
  });
}
