import { expressions } from "./expressions.ts";
import { failures } from "./failures.ts";
import { operators } from "./operators.ts";
import { type Notes, Player } from "./player.ts";
import { routes } from "./routes.ts";
import { startSite } from "./site.ts";

const scenarios = { ...expressions, ...operators, ...failures, ...routes };
export const names = Object.keys(scenarios);

export async function play(name: string, api: string): Promise<Notes> {
  const player = new Player(api, await startSite());
  await scenarios[name](player);
  return player.notes;
}
