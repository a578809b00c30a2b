import { expect, it } from "vitest";
import { eventually } from "../support/api.ts";
import { useServer } from "../support/server.ts";
import { runJob, startWorker } from "./fleet.ts";

const server = useServer();

/** Three workers. A task with `hold` in its input stays with its worker. */
async function fleet(routing: string | undefined, concurrency = 8) {
  const name = `${routing}-${concurrency}`;
  const handler = ({ input, signal }) => input.hold && new Promise((done) => (signal.onabort = done));
  const join = (worker: string) => startWorker(server, { [name]: handler }, { name: worker, concurrency });
  const workers = { b: await join("b"), c: await join("c"), a: await join("a") };
  async function picks(count: number, { hold = false, job = name } = {}): Promise<string> {
    await server.ok(`PUT /jobs/${job}`, { handler: name, routing });
    let names = "";
    for (let n = 0; n < count; n++) {
      const id = await runJob(server, job, { hold });
      names += await eventually(async () => {
        const [task] = (await server.run(id)).tasks;
        expect(task.status).toBe(hold ? "IN_PROGRESS" : "COMPLETED");
        return task.workerId;
      });
    }
    return names;
  }
  return { picks, join, workers };
}

it.each([
  ["ROUND_ROBIN", "abcabc"],
  ["LEAST_RECENTLY_USED", "abcabc"],
  ["FIRST", "aaaaaa"],
  ["LAST", "cccccc"],
  ["FAILOVER", "aaaaaa"],
])("%s picks %s", async (routing, expected) => expect(await (await fleet(routing)).picks(6)).toBe(expected));

it("by default picks the least busy", async () => {
  const { picks } = await fleet(undefined);
  expect(await picks(2, { hold: true })).toBe("ab");
  expect(await picks(3)).toBe("ccc");
});

it("BUSY_OVER picks the first that has no task of the same job", async () => {
  const { picks } = await fleet("BUSY_OVER");
  expect(await picks(1, { hold: true })).toBe("a");
  expect(await picks(2)).toBe("bb");
  expect(await picks(1, { job: "another" })).toBe("a");
});

it("LEAST_FREQUENTLY_USED lets a new worker catch up", async () => {
  const { picks, join } = await fleet("LEAST_FREQUENTLY_USED");
  expect(await picks(6)).toBe("abcabc");
  await join("d");
  expect(await picks(3)).toBe("dda");
});

it("RANDOM reaches them all", async () => {
  expect(new Set(await (await fleet("RANDOM")).picks(45))).toEqual(new Set("abc"));
});

it("CONSISTENT_HASH moves only the jobs of a worker that leaves", async () => {
  const { picks, workers } = await fleet("CONSISTENT_HASH");
  const homes = async () => {
    const found: string[] = [];
    for (let n = 0; n < 9; n++) found.push(await picks(2, { job: `sticky${n}` }));
    return found;
  };
  const before = await homes();
  expect(new Set(before)).toEqual(new Set(["aa", "bb", "cc"]));
  await workers.c.stop();
  const another = expect.stringMatching(/aa|bb/);
  expect(await homes()).toEqual(before.map((home) => (home === "cc" ? another : home)));
});

it("passes over a worker that is full or drained", async () => {
  const { picks } = await fleet("FIRST", 1);
  const { id } = (await server.ok("GET /workers")).results.find(({ workerId }) => workerId === "b");
  await server.ok(`POST /workers/${id}/drain`);
  expect(await picks(2, { hold: true })).toBe("ac");
  expect((await server.ok("GET /workers")).results).toMatchObject([
    { workerId: "a", status: "CONNECTED", running: 1 },
    { workerId: "b", status: "DRAINING", running: 0 },
    { workerId: "c" },
  ]);
  await server.ok(`POST /workers/${id}/resume`);
  expect(await picks(1)).toBe("b");
});

it("by default reaches every worker of a fleet that is larger than the number it compares", async () => {
  const { picks, join } = await fleet("LEAST_BUSY");
  for (const name of "defghijklmnopqrstu") await join(name);
  expect(new Set(await picks(21, { hold: true })).size).toBe(21);
});
