/** Follows the example's README: its commands in a real shell, and its worker in a process. */
import { execFile, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../support/api.ts";
import { useServer } from "../support/server.ts";

const server = useServer();
const README = readFileSync("examples/weather/README.md", "utf8");
const [address, start, read, schedule, pause] = Array.from(README.matchAll(/```sh\n(.*?)```/gs), ([, block]) => block);

test("the weather example runs by curl and a worker on Conductor's SDK", async () => {
  expect(address).toMatch(/^API=\S+\n$/);
  const env = { PATH: process.env.PATH, API: `${server.url}/api` };
  const shell = async (script, more = {}) =>
    (await promisify(execFile)("sh", ["-ec", script], { env: { ...env, ...more } })).stdout;

  const worker = spawn(process.execPath, ["examples/weather/worker.js"], {
    env: { CONDUCTOR_SERVER_URL: env.API },
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void worker.kill());
  let printed = "";
  worker.stdout.setEncoding("utf8").on("data", (text) => (printed += text));
  const sent = () => printed.match(/^Sending: .*/gm) ?? [];

  const [HOT, MILD] = (await shell(`${start}echo $HOT $MILD`)).trim().split(" ");
  await Promise.all([server.ended(HOT), server.ended(MILD)]);
  expect(
    (await shell(read, { HOT, MILD }))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { status: "COMPLETED", output: { temperature: 38, sent: "广州气温为38度" } },
    { status: "COMPLETED", output: { temperature: 18, sent: null } },
  ]);
  await eventually(() => expect(sent()).toEqual(["Sending: 广州气温为38度"]));

  expect(JSON.parse(await shell(schedule))).toMatchObject({ name: "weather-guangzhou", warnings: [] });
  await eventually(() => expect(sent().length).toBeGreaterThan(1));
  expect(JSON.parse(await shell(pause)).results).toContainEqual(expect.objectContaining({ state: "EXECUTED" }));
  expect((await server.client.schedules.get("weather-guangzhou")).paused).toBe(true);
});
