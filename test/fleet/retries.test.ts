import { describe, expect } from "vitest";
import { useServer } from "../support/server.ts";
import { statusesOf, test } from "./fleet.ts";

describe.concurrent("retry scenes", () => {
  const server = useServer();

  test("an item whose worker is killed keeps its attempts, and has them all again after a replay", async ({
    fleet,
  }) => {
    const { retryScenes, deadLetters } = server.client;
    await retryScenes.save(fleet.name, { handler: fleet.name, backoff: ["0s"], retryCount: 1 });
    const doomed = await fleet.worker(server);
    const { id } = await retryScenes.items.add(fleet.name, { key: "k" });
    await doomed.nth("begun");
    await doomed.kill();

    const worker = await fleet.worker(server);
    for (const replays of [0, 1]) {
      if (replays) await deadLetters.replay(id);
      for (const call of [0, 1]) await worker.tell(await worker.nth("begun", 2 * replays + call), { fail: "down" });
      await server.ended(id);
      expect((await deadLetters.list({ scene: fleet.name })).results).toMatchObject([{ id, attempts: 2, replays }]);
    }
    expect(statusesOf(await server.run(id))).toEqual(Array(5).fill("FAILED"));
  });

  test("each item of a batch for several scenes reaches its own scene's worker, once", async ({ fleet }) => {
    const { retryScenes } = server.client;
    const scenes = [`${fleet.name}-mail`, `${fleet.name}-短信`];
    for (const name of scenes) await retryScenes.save(name, { handler: name });
    const workers = await Promise.all(scenes.map((name) => fleet.worker(server, { handlers: [name] })));
    await retryScenes.items.addMany(
      ["a", "b", "a"].flatMap((key) => scenes.map((scene) => ({ scene, key, input: { scene, key } }))),
    );
    for (const [index, scene] of scenes.entries()) {
      await workers[index]!.nth("begun", 1);
      const inputs = workers[index]!.all("begun").map(({ input }) => `${input.scene} ${input.key}`);
      expect(inputs.sort()).toEqual([`${scene} a`, `${scene} b`]);
      expect((await retryScenes.items.list(scene)).totalHits).toBe(2);
    }
  });
});
