import { describe, expect, it } from "vitest";
import { uiWords } from "../../console/src/words/ui.ts";
import { workflowWords } from "../../console/src/words/workflows.ts";
import { useServers } from "../support/server.ts";
import { LANGUAGES, expectAccessible, lacksBrowser, useBrowser } from "./browser.ts";
import { everythingElse, fulfilment, task } from "./definitions.ts";
import { button, field } from "./editing.ts";

describe.skipIf(lacksBrowser).each(LANGUAGES)("the workflows' pages, in %s", (language) => {
  const newServer = useServers();
  const visit = useBrowser();
  const [t, ui] = [workflowWords[language], uiWords[language]];

  it("lists none, says when it cannot load, and keeps its filter across a reload", async () => {
    const server = await newServer();
    const page = await visit(`${server.url}/workflows`, { language, failingCalls: /latest-versions/ });
    await page.getByText(t.none).waitFor();
    await expectAccessible(page);

    await server.client.workflows.save({ ...fulfilment, description: "<b>bold</b>" });
    await server.client.workflows.save(everythingElse);
    await page.route("**/latest-versions", (route) => route.abort(), { times: 1 });
    await page.reload();
    await page.getByText(ui.loadFailed).waitFor();
    await button(page, ui.tryAgain).click();
    await page.getByRole("cell", { name: "<b>bold</b>" }).waitFor();

    await field(page, ui.filterByName).fill("对账");
    await page.reload();
    await page.getByRole("link", { name: everythingElse.name }).waitFor();
    expect(await page.locator("tbody tr").count()).toBe(1);
  });

  it("shows what changed between versions, and asks before it deletes one", async () => {
    const { url, client } = await newServer();
    await client.workflows.save(fulfilment);
    await client.workflows.save({ ...fulfilment, version: 2, timeoutSeconds: 60 });
    const page = await visit(`${url}/workflowDef/order_fulfilment`, { language, theme: "dark" });
    await page.locator("[data-step]", { hasText: "charge" }).click();
    await page.getByText("${workflow.input.payments}").waitFor();
    await expectAccessible(page);

    await page.getByRole("tab", { name: t.versions }).click();
    await page.locator("ins").waitFor();
    expect(await page.locator("del, ins").allTextContents()).toEqual([
      '  "timeoutSeconds": 86400,',
      '  "timeoutSeconds": 60,',
    ]);
    await button(page, t.deleteVersion(2)).click();
    await expectAccessible(page);
    expect(await client.workflows.versions(fulfilment.name)).toHaveLength(2);
    await button(page.getByRole("dialog"), ui.delete).click();
    await page.getByRole("option", { name: `v1 · ${t.latest}` }).waitFor({ state: "attached" });
    expect(await client.workflows.versions(fulfilment.name)).toMatchObject([{ version: 1 }]);
  });

  it("starts a run with every digit of its input, and not while the input is broken", async () => {
    const server = await newServer();
    const tasks = [task("load", "SIMPLE", { inputParameters: { id: "${workflow.input.id}" } })];
    await server.client.workflows.save({ name: "order", tasks });
    const page = await visit(`${server.url}/workflows/order`, { language });
    await button(page, t.start).click();
    const dialog = page.getByRole("dialog");
    await dialog.getByText('"id"').waitFor();

    await field(dialog, t.input).press("ControlOrMeta+a");
    await page.keyboard.insertText('{"id": 9007199254740993');
    await button(dialog, t.start).click();
    await dialog.getByText(ui.notJson("")).waitFor();
    await expectAccessible(page);
    await page.keyboard.insertText("}");
    await button(dialog, t.start).click();
    await page.waitForURL("/runs/*");

    const { inputData, workflowInstanceId } = await server.take("load");
    expect([String(inputData.id), page.url()]).toEqual([
      "9007199254740993",
      `${server.url}/runs/${workflowInstanceId}`,
    ]);
    expect((await server.client.runs.search()).totalHits).toBe(1);
  });
});
