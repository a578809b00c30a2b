import { describe, expect, it } from "vitest";
import { taskIdOf } from "../../src/model/ids.ts";
import type { RunOutline } from "../../src/sdk/index.ts";
import { dialects } from "../support/databases.ts";
import { useServer } from "../support/server.ts";
import { branch, fork, join, loop, noop, simple, wait } from "../support/tasks.ts";

const statuses = ({ tasks }: RunOutline) => tasks.map(({ ref, status }) => `${ref} ${status}`);

describe.each(dialects())("a run's outline on %s", (dialect) => {
  const server = useServer({}, dialect);

  it("places every task, and holds no payload", async () => {
    const id = await server.start([loop("twice", 2, [branch("pick", "left", { left: [noop("inner")] })])], {
      input: { secret: "payload" },
    });
    const run = await server.ended(id);
    const outline = await server.client.runs.outline(id);

    expect(outline).toMatchObject({ status: "COMPLETED", taskCount: 5, isPartial: false });
    expect(outline.tasks).toMatchObject([
      { number: 1, ref: "twice", type: "DO_WHILE", pass: 2 },
      { number: 2, ref: "pick", parent: 1, passes: [1], chosenCase: "left" },
      { number: 3, ref: "inner", parent: 2, passes: [1] },
      { number: 4, ref: "pick", parent: 1, passes: [2] },
      { number: 5, ref: "inner", parent: 4, passes: [2] },
    ]);
    expect(outline.tasks.map(({ number }) => taskIdOf(id, number))).toEqual(run.tasks.map((task: any) => task.taskId));
    expect(JSON.stringify(outline)).not.toContain("payload");
    expect((await server.client.runs.outline(id, { latest: true })).tasks.map(({ number }) => number)).toEqual([
      1, 4, 5,
    ]);
  });

  it("gives what has changed since a cursor, and everything once the run was reopened", async () => {
    const { client } = server;
    const id = await server.start([
      noop("early"),
      wait("gap", "1s"),
      fork("both", [simple("slow")], [wait("later", "1s")]),
      join("joined", "slow", "later"),
    ]);
    let known = await client.runs.outline(id);
    /** Lays the news over what is known, which must then be the whole outline. */
    async function catchUp() {
      const news = await client.runs.outline(id, { since: known.cursor });
      const tasks = new Map([...(news.isPartial ? known.tasks : []), ...news.tasks].map((task) => [task.number, task]));
      known = { ...news, isPartial: false, tasks: [...tasks.values()] };
      expect(known).toEqual(await client.runs.outline(id));
      return news;
    }

    await server.take("slow");
    await expect
      .poll(async () => statuses(await client.runs.outline(id)), { timeout: 30_000 })
      .toContain("later COMPLETED");
    await catchUp();
    expect((await catchUp()).tasks).toEqual([]);

    await client.queues.requeue("slow");
    const requeued = statuses(await catchUp());
    expect(requeued).toContain("slow SCHEDULED");
    expect(requeued).not.toContain("early COMPLETED");

    await server.work("slow", "FAILED");
    expect(await catchUp()).toMatchObject({ status: "FAILED", isPartial: true });
    await client.runs.retry(id);
    expect(await catchUp()).toMatchObject({ status: "RUNNING", isPartial: false, reopenings: 1 });
  });

  it("answers a cursor that it cannot read with the whole outline, and an unknown run with a 404", async () => {
    const id = await server.start([noop("only")]);
    expect(await server.client.runs.outline(id, { since: "yesterday" })).toMatchObject({
      isPartial: false,
      tasks: [{ ref: "only" }],
    });
    await expect(server.client.runs.outline("nothing")).rejects.toMatchObject({ status: 404 });
  });
});
