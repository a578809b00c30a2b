import { describe, it } from "vitest";
import { play } from "./play.ts";
import { actions } from "./scenarios/actions.ts";
import { failures } from "./scenarios/failures.ts";
import { operators } from "./scenarios/operators.ts";
import { World, useGround } from "./world.ts";

const ground = useGround();

describe.each([
  { memory: "warm, with quick scripts", isCold: false },
  { memory: "read anew for each step, with slow scripts", isCold: true },
])("a run that is $memory", ({ isCold }) => {
  // oxlint-disable-next-line expect-expect -- the script holds the checks
  it.for([...operators, ...failures, ...actions])("$name", (scenario) =>
    play(Object.assign(new World(ground), { reloads: () => isCold, slowScripts: isCold }), scenario),
  );
});
