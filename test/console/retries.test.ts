import { describe, expect, it } from "vitest";
import { letterWords } from "../../console/src/words/dead-letters.ts";
import { jobWords } from "../../console/src/words/jobs.ts";
import { ownerWords } from "../../console/src/words/owners.ts";
import { runWords } from "../../console/src/words/run.ts";
import { sceneWords } from "../../console/src/words/scenes.ts";
import { scheduleWords } from "../../console/src/words/schedules.ts";
import { servingWords } from "../../console/src/words/serving.ts";
import { uiWords } from "../../console/src/words/ui.ts";
import { workerWords } from "../../console/src/words/workers.ts";
import { eventually } from "../support/api.ts";
import { connectWorker } from "../support/connected.ts";
import { useServers } from "../support/server.ts";
import { LANGUAGES, expectAccessible, lacksBrowser, useBrowser } from "./browser.ts";
import { button, field } from "./editing.ts";
import { ASKING, CLOSED, PASSWORD, heading, logIn, populate } from "./members.ts";
import { expectRows, link, row, submit } from "./operating.ts";

function pay({ input, attempt, log }) {
  log(`call ${attempt}`);
  if (!input.card) throw new Error("<i>no card</i>");
  return { paid: input.card };
}

describe.skipIf(lacksBrowser)("retry scenes and dead letters in the console", { timeout: 120_000 }, () => {
  const newServer = useServers();
  const visit = useBrowser();

  async function addLetters(client, keys: string[], more = {}) {
    await client.retryScenes.save("pay", { handler: "pay", retryCount: 0, ...more });
    await client.retryScenes.items.addMany(keys.map((key) => ({ scene: "pay", key, input: { order: key } })));
    await eventually(async () => expect((await client.deadLetters.list()).totalHits).toBe(keys.length));
  }

  it.each(LANGUAGES)("makes a scene, and steers an item whose every attempt has its log (%s)", async (language) => {
    const [t, s, ui] = [sceneWords[language], servingWords[language], uiWords[language]];
    const server = await newServer();
    await connectWorker(server, { name: "shop-1" }, { pay });
    const page = await visit(`${server.url}/retry-scenes`, { language });
    await page.getByText(t.none).waitFor();
    await link(page, t.create).click();
    await field(page, ui.name).fill("支付");
    await field(page, s.handler).fill("pay");
    await field(page, t.waits).fill("1h，2h");
    await field(page, t.rateCount).fill("50");
    await button(page.getByRole("group", { name: t.callback }), s.kinds.handler).click();
    await field(page, t.callbackHandler).fill("told");
    await expectAccessible(page);
    await button(page, ui.save).click();
    await page.getByText(t.noItems).waitFor();
    expect(await server.client.retryScenes.get("支付")).toMatchObject({
      backoff: ["1h", "2h"],
      rateLimit: { count: 50, seconds: 1 },
      onComplete: { handler: "told" },
    });

    await button(page, t.addItem).click();
    await field(page, t.key).fill("order-1");
    await submit(page, t.add);
    const item = row(page, "order-1");
    await item.getByText("<i>no card</i>").waitFor();
    await button(item, t.verbs.suspend).click();
    await item.getByText(t.statuses.SUSPENDED).waitFor();
    await button(item, t.verbs.resume).click();
    await button(item, t.verbs.fire).click();
    await item.getByRole("cell", { name: "2", exact: true }).waitFor();

    await button(item, "order-1").click();
    const dialog = page.getByRole("dialog");
    await dialog.getByText("call 2").waitFor();
    await dialog.getByText(t.attempt(1)).click();
    await dialog.getByText("call 1").waitFor();
    await expectAccessible(page);
    await dialog.getByRole("link").click();
    await link(page, t.openItem).click();

    await button(item, t.verbs.finish).click();
    await submit(page, t.verbs.finish);
    await item.getByText(t.statuses.COMPLETED).waitFor();
    expect((await server.take("told")).inputData).toMatchObject({ key: "order-1", status: "COMPLETED" });
  });

  it("changes a scene's backoff and drops its rate limit, and deletes it", async () => {
    const [t, ui] = [sceneWords.en, uiWords.en];
    const server = await newServer();
    await server.client.retryScenes.save("pay", { handler: "pay", rateLimit: { count: 5, seconds: 60 } });
    const page = await visit(`${server.url}/retry-scenes/pay/edit`);
    await field(page, t.backoff).selectOption("EXPONENTIAL");
    await field(page, t.longest).fill("30m");
    await field(page, t.rateCount).fill("");
    await button(page, ui.save).click();
    await page.getByText("10s – 30m, ×2").waitFor();
    expect((await server.client.retryScenes.get("pay")).rateLimit).toBeUndefined();
    await link(page, ui.edit).click();
    await button(page, ui.delete).click();
    await submit(page, ui.delete);
    await page.getByText(t.none).waitFor();
  });

  it.each(LANGUAGES)("replays dead letters with another input or at a pace, and discards (%s)", async (language) => {
    const [t, ui] = [letterWords[language], uiWords[language]];
    const server = await newServer();
    const { retryScenes } = server.client;
    const worker = await connectWorker(server, {}, { pay });
    await addLetters(server.client, ["order-a", "order-b", "order-c", "order-d", "order-e", "order-f"]);
    const statusOf = async (key) => (await retryScenes.items.get("pay", key)).status;
    const page = await visit(`${server.url}/dead-letters`, { language });
    await expectRows(page, 6);
    await expectAccessible(page);

    await button(row(page, "order-a"), t.replay).click();
    await field(page.getByRole("dialog"), runWords[language].input).fill('{"card": "42"}');
    await expectAccessible(page);
    await submit(page, t.replay);
    await eventually(async () =>
      expect((await retryScenes.items.get("pay", "order-a")).output).toEqual({ paid: "42" }),
    );
    await worker.stop();

    await button(row(page, "order-b"), t.discard).click();
    await submit(page, t.discard);
    await expectRows(page, 4);
    expect(await statusOf("order-b")).toBe("DISCARDED");

    for (const key of ["order-c", "order-d"]) await row(page, key).getByRole("checkbox").check();
    await button(page.getByRole("group", { name: ui.selection }), t.replay).click();
    await field(page, t.pace).fill("0.01");
    await submit(page, t.replay);
    await expectRows(page, 2);
    const [first, second] = (await retryScenes.items.list("pay", { status: "RUNNING" })).results;
    expect(Math.abs(first.nextAttemptTime! - second.nextAttemptTime!)).toBeGreaterThan(50_000);

    await field(page, t.scene).selectOption("pay");
    await button(page, t.discardAll).click();
    await page.getByText(t.discardManyTitle(2)).waitFor();
    await submit(page, t.discard);
    await page.getByText(t.none, { exact: true }).waitFor();
    expect([await statusOf("order-e"), await statusOf("order-c")]).toEqual(["DISCARDED", "RUNNING"]);
  });

  it.each([
    ["VIEWER", false],
    ["OPERATOR", true],
  ])("shows only the buttons of the role %s", async (role, operates) => {
    const server = await newServer(CLOSED);
    const { admin, addUser } = await populate(server);
    await addUser("mei", { group: "billing", role });
    const { token } = await server.client.account.login("admin", PASSWORD);
    await connectWorker(server.as(token), { name: "shop-1", group: "billing" }, { pay });
    await addLetters(admin, ["order-a"], { group: "billing" });
    await admin.jobs.save("close", { group: "billing", handler: "pay", schedule: { cronExpression: "0 0 1 1 *" } });
    const page = await visit(`${server.url}/jobs`, { failingCalls: ASKING });
    await logIn(page, "mei");
    const has = async (locator) => (await locator.count()) > 0;

    await link(page, "close").waitFor();
    expect(await has(link(page, jobWords.en.create))).toBe(false);
    await link(page, "close").click();
    await heading(page, "close").waitFor();
    await page.getByText(jobWords.en.noRunsHint).waitFor();
    expect(await has(link(page, uiWords.en.edit))).toBe(false);
    expect(await has(button(page, scheduleWords.en.runNow))).toBe(operates);
    await page.goto("/jobs/close/edit");
    await page.getByText(ownerWords.en.readOnly("billing")).waitFor();
    expect(await has(button(page, uiWords.en.save))).toBe(false);

    for (const [path, text, name] of [
      ["/workers", "shop-1", workerWords.en.drain],
      ["/retry-scenes/pay", "order-a", sceneWords.en.addItem],
      ["/dead-letters?scene=pay", "order-a", letterWords.en.replay],
      ["/dead-letters?scene=pay", "order-a", letterWords.en.replayAll],
    ]) {
      await page.goto(path);
      await row(page, text).waitFor();
      expect(await has(button(page, name)), `${name} on ${path}`).toBe(operates);
    }
  });
});
