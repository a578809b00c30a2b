import { describe, expect, it } from "vitest";
import { accessWords } from "../../console/src/words/access.ts";
import { alertWords } from "../../console/src/words/alerts.ts";
import { totalsWords } from "../../console/src/words/totals.ts";
import { uiWords } from "../../console/src/words/ui.ts";
import { ending, fail, listen, succeed } from "../alerts/alerting.ts";
import { SECRET, TOKEN, startBot } from "../alerts/stand-ins.ts";
import { eventually } from "../support/api.ts";
import { useServers } from "../support/server.ts";
import { expectAccessible, lacksBrowser, useBrowser } from "./browser.ts";
import { button, field } from "./editing.ts";
import { ASKING, CLOSED, logIn, populate } from "./members.ts";
import { expectRows, row, submit } from "./operating.ts";

describe.skipIf(lacksBrowser)("alerts in the console", () => {
  const start = useServers();
  const visit = useBrowser();

  it("a recipient is made and tested, shows the bot's refusal, and keeps its token through an edit", async () => {
    const language = "zh";
    const [t, ui] = [alertWords[language].recipients, uiWords[language]];
    const [server, bot] = [await start(), await startBot("DINGTALK")];
    const page = await visit(`${server.url}/alerts?tab=recipients`, { language });
    const dialog = page.getByRole("dialog");
    async function test(...expected: string[]) {
      await button(page, t.test).click();
      for (const text of expected) await dialog.getByText(text).waitFor();
      await expectAccessible(page);
      await submit(page, ui.close);
    }

    await button(page, t.create).click();
    await field(page, ui.name).fill("值班群");
    await field(page, t.channel).selectOption("EMAIL");
    await field(page, t.to).fill("ops@example.com");
    await field(page, t.channel).selectOption("DINGTALK");
    await field(page, t.url).fill(` ${bot.recipient.url} `);
    await field(page, t.secret).fill("wrong");
    await expectAccessible(page);
    await submit(page, ui.save);
    await test(t.refused, "sign not match");

    for (const [words, text] of [
      [t.secret, SECRET],
      [ui.description, "夜间"],
    ] as const) {
      await button(page, accessWords[language].edit("值班群")).click();
      expect(await field(page, t.secret).inputValue()).toBe("***");
      await field(page, words).fill(text);
      await submit(page, ui.save);
    }
    await test(t.delivered, '"errcode":0');
    expect(bot.texts).toEqual([expect.stringContaining("测试消息")]);
    expect(await page.content()).not.toContain(TOKEN);
  });

  it("a rule is made, its alert shows in the history, and a silence holds back the next", async () => {
    const [t, ui, access] = [alertWords.en, uiWords.en, accessWords.en];
    const [server, bot] = [await start(), await startBot()];
    await server.ok("PUT /alerts/recipients/ops", bot.recipient);
    const page = await visit(`${server.url}/alerts?tab=rules`, { failingCalls: /rules\/nightly$/ });
    const tab = (name: string) => page.getByRole("tab", { name }).click();
    await button(page, t.rules.create).click();
    await field(page, ui.name).fill("nightly");
    await button(page, ui.save).click();
    await page.getByText(t.rules.needsRecipient).waitFor();
    await field(page, "ops").check();
    for (const occasion of ["RUN_TOO_LONG", "NO_SUCCESS", "QUEUE_BACKLOG"])
      await field(page, t.occasions[occasion]).check();
    await field(page, t.rules.threshold).fill("0");
    // Far from now, so that it does not pass during the test.
    const at = `${String((new Date().getUTCHours() + 20) % 24).padStart(2, "0")}:00`;
    await field(page, t.rules.deadline).fill(at);
    await button(page, ui.save).click();
    await page.getByRole("alert").getByText("NO_SUCCESS waits for").waitFor();
    await field(page, t.names).fill("report，load");
    await expectAccessible(page);
    await submit(page, ui.save);
    await row(page, "nightly").getByText(`${t.occasions.NO_SUCCESS} · ${at}`).waitFor();
    await expectAccessible(page);
    const { rules } = server.client.alerts;
    const limits = { after: "30m", threshold: 0, deadline: { at, zoneId: "Asia/Shanghai" } };
    expect(await rules.get("nightly")).toMatchObject({ ...limits, names: ["report", "load"] });

    await button(page, access.edit("nightly")).click();
    await field(page, t.occasions.NO_SUCCESS).uncheck();
    await submit(page, ui.save);
    expect((await rules.get("nightly")).deadline).toBeUndefined();

    const id = await fail(server, "report", "<b>No rows</b>");
    await eventually(() => expect(bot.accepted).toHaveLength(1));
    await tab(t.silences.title);
    await button(page, t.silences.create).click();
    await field(page, ui.name).fill("upgrade");
    await field(page, t.names).fill("lo*");
    await expectAccessible(page);
    await submit(page, ui.save);
    await row(page, "upgrade").getByText(t.silences.states.active).waitFor();
    await expectAccessible(page);
    await fail(server, "load");

    await tab(t.history.title);
    await row(page, "load").getByText(t.history.silencedBy("upgrade")).waitFor();
    await row(page, "<b>No rows</b>").getByText("thanks").waitFor();
    await row(page, "report").locator(`a[href$="${id}"]`).waitFor();
    await expectAccessible(page);
    await field(page, "Status").selectOption("SENT");
    await expectRows(page, 1);

    await tab(t.silences.title);
    await button(page, access.delete("upgrade")).click();
    await submit(page, ui.delete);
    await page.getByText(t.silences.none).waitFor();
  });

  it("a digest folds its alerts, and leaves none uncounted", async () => {
    const t = alertWords.zh.history;
    const server = await start();
    await listen(server, { on: ["RUN_FAILED"] });
    await Promise.all(Array.from({ length: 40 }, (_, index) => fail(server, `sync_${index}`)));
    const digests = await eventually(async () => {
      const { results } = await server.client.alerts.deliveries();
      const sizes = results.map(({ alerts, others }) => alerts.length + others);
      expect(sizes.reduce((sum, size) => sum + size, 0)).toBe(40);
      return results.filter(({ alerts }) => alerts.length > 3);
    });
    const page = await visit(`${server.url}/alerts`, { language: "zh", theme: "dark" });
    const { alerts, others } = digests[0]!;
    const last = page.getByText(new RegExp(`${alerts.at(-1)!.name}\\b`));
    await last.waitFor({ state: "attached" });
    expect(await last.isVisible()).toBe(false);
    await page
      .locator("summary")
      .getByText(t.more(alerts.length + others - 3))
      .first()
      .click();
    await last.waitFor();
  });

  it("an operator silences their own group, and cannot change rules", async () => {
    const [t, ui] = [alertWords.en, uiWords.en];
    const server = await start(CLOSED);
    const { admin, addUser } = await populate(server);
    await addUser("olga", { namespace: "default", group: "billing", role: "OPERATOR" });
    await admin.alerts.recipients.save("ops", { channel: "EMAIL", to: ["ops@example.com"], group: "billing" });
    await admin.alerts.rules.save("failures", { on: ["RUN_FAILED"], recipients: ["ops"], group: "billing" });
    const page = await visit(`${server.url}/alerts?tab=rules`, { failingCalls: ASKING });
    await logIn(page, "olga");
    await row(page, "failures").getByText(t.inGroups("billing")).waitFor();
    expect(await row(page, "failures").getByRole("button").count()).toBe(0);
    expect(await button(page, t.rules.create).count()).toBe(0);

    await page.getByRole("tab", { name: t.silences.title }).click();
    await button(page, t.silences.create).click();
    await field(page, ui.name).fill("quiet");
    await submit(page, ui.save);
    expect(await admin.alerts.silences.get("quiet")).toMatchObject({ group: "billing", groups: ["billing"] });
  });

  it("the home page totals each kind by day, week and month", async () => {
    const t = totalsWords.zh;
    const server = await start();
    await server.client.workflows.save({ name: "some", tasks: ending("COMPLETED") });
    await server.client.jobs.save("probe", { http: { uri: `${server.url}/health` } });
    await server.ended((await server.client.jobs.run("probe")).workflowId!);
    for (const end of [succeed, succeed, fail]) await server.ended(await end(server, "report"));
    await server.ended(await server.start(ending("TERMINATED")));

    const page = await visit(server.url, { language: "zh" });
    const card = page.getByRole("region", { name: t.title });
    for (const period of Object.values(t.periods)) {
      await button(card, period).click();
      await card.getByRole("columnheader", { name: period, exact: true }).waitFor();
      const [, ...cells] = await card.locator("tbody tr").first().getByRole("cell").allTextContents();
      expect(cells).toEqual([`100%${t.ended(1)}`, `66.6%${t.ended(4)} · ${t.failed(1)}`, "–"]);
    }
    await card.getByRole("navigation").scrollIntoViewIfNeeded();
    expect(page.url()).toContain("by=MONTH");
  });
});
