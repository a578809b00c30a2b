/** How soon the console shows a large run, in a browser that has nothing cached. */
import { chromium } from "playwright-core";
import { inTurn, report } from "./measure.ts";
import type { Node, Stage } from "./stage.ts";

const TASKS = 10_000;
const ITEMS = "${workflow.input.items}";
const task = (ref: string, type: string, fields: object = {}): object => ({
  name: ref,
  taskReferenceName: ref,
  type,
  ...fields,
});

/** By the page's own clock, which starts with the navigation. */
const WHEN_DRAWN = `new Promise(function look(resolve) {
  if (document.querySelector(".graph-node[data-status]")) resolve(performance.now());
  else requestAnimationFrame(() => look(resolve));
})`;

const SHAPES = {
  loop: [task("each", "DO_WHILE", { items: ITEMS, loopOver: [task("leaf", "NOOP")] })],
  fork: [
    task("each", "FORK_JOIN_DYNAMIC", { inputParameters: { forkTaskType: "NOOP", forkTaskInputs: ITEMS } }),
    task("all", "JOIN"),
  ],
};

async function runOf(node: Node, name: string, size: number): Promise<string> {
  const id = await node.text("POST", `/workflow/${name}`, { items: Array.from({ length: size }, (_, index) => index) });
  await node.endOf(id);
  return id;
}

export async function runPage(stage: Stage): Promise<void> {
  const node = await stage.serveOpen();
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    args: ["--no-sandbox"],
  });

  async function timeToGraph(id: string): Promise<number> {
    const page = await browser.newPage();
    await page.goto(`${node.url}/runs/${id}`, { waitUntil: "commit" });
    const ms = await page.evaluate<number>(WHEN_DRAWN);
    await page.close();
    return ms;
  }

  try {
    for (const [name, tasks] of Object.entries(SHAPES)) {
      await node.define(name, tasks);
      const [small, large] = [await runOf(node, name, 10), await runOf(node, name, TASKS)];
      await timeToGraph(small);
      const [few = [], many = []] = await inTurn(
        () => timeToGraph(small),
        () => timeToGraph(large),
      );
      report(`Graph of a ${name} of 10 tasks`, few, "ms");
      report(`Graph of a ${name} of ${TASKS} tasks`, many, "ms");
      report("Its outline", [(await node.text("GET", `/workflow/${large}/outline`)).length / 1e6], "MB");
      report("The whole run", [(await node.text("GET", `/workflow/${large}`)).length / 1e6], "MB");
    }
  } finally {
    await browser.close();
  }
}
