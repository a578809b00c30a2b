/** A handler's rules hold across nodes. Sources that two nodes read are in `sources.test.ts`. */
import { describe, expect, it } from "vitest";
import { range } from "../feeds/broker-contract.ts";
import { eventually } from "../support/api.ts";
import { sharedDialects } from "../support/databases.ts";
import { useServers } from "../support/server.ts";
import { noop, simple } from "../support/tasks.ts";
import { handle, watch } from "./handlers.ts";

describe.each(sharedDialects())("two nodes on %s", (dialect) => {
  const newServer = useServers(dialect);

  it("handle a message id, a key and a run's end once", async () => {
    const one = await newServer();
    const other = await newServer({ db: one.options.db });
    const hook = await handle(one, "once", { dedupe: { key: "${n}" } });
    const ends = await handle(one, "ends", { event: "downbeat:run_ended:once" });
    const hooks = [hook, watch(other, "once")];
    const replies = await Promise.all(
      range(0, 60).flatMap((id) => hooks.map(({ post }) => post({ n: id % 20 }, `m${id}`))),
    );
    expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([200]));
    expect(await hook.started()).toEqual(range(0, 20));
    expect((await hook.log()).map(({ repeats }) => repeats)).toEqual(range(0, 60).map(() => 1));
    await ends.settles(...range(0, 20).map(() => "HANDLED"));
    expect(await ends.runs()).toHaveLength(20);
  });

  it("keep one order, and the one that is left goes on with the backlog", async () => {
    const one = await newServer();
    const other = await newServer({ db: one.options.db });
    const step = [simple("step", { n: "${workflow.input.n}" }), noop("a")];
    const hook = await handle(one, "line", { orderBy: { key: "all" } }, step);
    const calm = await handle(one, "calm", { event: "webhook:line", debounce: { seconds: 3 } });
    for (const n of range(0, 6)) await watch(n % 2 ? other : one, "line").send({ n });
    await other.close();
    for (const n of range(0, 6)) {
      await eventually(async () => expect(await hook.started()).toEqual(range(0, n + 1)));
      expect((await one.work("step")).inputData.n).toBe(n);
    }
    await calm.settles(...range(0, 5).map(() => "SUPERSEDED"), "HANDLED");
  });
});
