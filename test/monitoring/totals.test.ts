import { expect, test } from "vitest";
import { fail, succeed, useClock } from "../alerts/alerting.ts";
import { eventually } from "../support/api.ts";
import { useServers } from "../support/server.ts";

const newServer = useServers();

test("totals count each kind by day, week and month in a zone, and outlive the runs", async () => {
  const skip = useClock();
  const goTo = (time) => skip(Date.parse(time) - Date.now());
  // A Sunday, which in Shanghai is already Monday and the first of a month.
  goTo("2099-05-31T17:00Z");
  const server = await newServer({ retentionDays: 1 });
  for (const end of [succeed, succeed, succeed, fail]) await end(server, "flow");
  await server.client.jobs.save("job", { handler: "job" });
  await server.client.jobs.run("job");
  await server.work("job");
  await server.client.retryScenes.save("scene", { handler: "scene", retryCount: 0, backoff: ["1s"] });
  const { id } = await server.client.retryScenes.items.add("scene", {});
  await server.work("scene", "FAILED");
  await server.client.deadLetters.discard(id);

  await server.close();
  goTo("2099-08-10T12:00Z");
  await server.open();
  await eventually(async () => expect((await server.ok("GET /workflow/search")).totalHits).toBe(0));
  const busy = async (query) =>
    (await server.client.totals({ count: 100, ...query })).periods.filter(({ kinds }) => kinds.WORKFLOW.ended > 0);
  expect(await busy({})).toEqual([
    {
      date: "2099-05-31",
      start: Date.parse("2099-05-31T00:00Z"),
      kinds: {
        WORKFLOW: { ended: 4, completed: 3, failed: 1, terminated: 0, successRate: 0.75 },
        JOB: { ended: 1, completed: 1, failed: 0, terminated: 0, successRate: 1 },
        RETRY: { ended: 1, completed: 0, failed: 1, terminated: 0, successRate: 0 },
      },
    },
  ]);
  const dates = (zoneId) =>
    Promise.all(["DAY", "WEEK", "MONTH"].map(async (by) => (await busy({ by, zoneId }))[0].date));
  expect(await dates("UTC")).toEqual(["2099-05-31", "2099-05-25", "2099-05-01"]);
  expect(await dates("Asia/Shanghai")).toEqual(["2099-06-01", "2099-06-01", "2099-06-01"]);
  expect(await busy({ group: "other" })).toEqual([]);
  expect((await server.client.totals()).periods.map(({ date }) => date).slice(-2)).toEqual([
    "2099-08-09",
    "2099-08-10",
  ]);
  expect((await server.call("GET /totals?zoneId=Mars")).status).toBe(400);
});
