import { describe, expect, it } from "vitest";
import { draftWords } from "../../console/src/words/drafts.ts";
import { handlerWords } from "../../console/src/words/event-handlers.ts";
import { taskDefWords } from "../../console/src/words/task-definitions.ts";
import { uiWords } from "../../console/src/words/ui.ts";
import { useServer } from "../support/server.ts";
import { LANGUAGES, expectAccessible, lacksBrowser, useBrowser } from "./browser.ts";
import { task } from "./definitions.ts";
import { addPair, button, field } from "./editing.ts";

describe.skipIf(lacksBrowser).each(LANGUAGES)("in %s", (language) => {
  const server = useServer();
  const visit = useBrowser();
  const ui = uiWords[language];

  it("a task definition is made, refused at the wrong field, saved unchanged and deleted", async () => {
    const t = taskDefWords[language];
    const page = await visit(`${server.url}/taskDef`, { language, failingCalls: /taskdefs$/ });
    const save = () => button(page, ui.save).click();
    await page.getByText(t.none).waitFor();
    await page.getByRole("link", { name: t.create }).first().click();
    await field(page, ui.name).fill("charge");
    await field(page, t.retryLogic).selectOption("EXPONENTIAL_BACKOFF");
    await field(page, t.attemptTimeout).fill("300");
    await field(page, t.inputKeys).fill("card，amount, ");
    await addPair(page, language, t.inputTemplate, "merchant", "9007199254740993");
    await save();
    await page.getByRole("alert").waitFor();
    expect(await field(page, t.responseTimeout).getAttribute("aria-invalid")).toBe("true");
    await expectAccessible(page);

    await field(page, t.responseTimeout).fill("30");
    await save();
    await page.getByRole("cell", { name: t.retryLogic.options.EXPONENTIAL_BACKOFF }).waitFor();
    await expectAccessible(page);
    const { text, body } = await server.call("GET /metadata/taskdefs/charge");
    expect(body).toMatchObject({ timeoutSeconds: 300, responseTimeoutSeconds: 30, inputKeys: ["card", "amount"] });
    expect(text).toContain('{"merchant":9007199254740993}');

    await page.getByRole("link", { name: "charge" }).click();
    await save();
    await page.getByRole("link", { name: "charge" }).click();
    expect((await server.call("GET /metadata/taskdefs/charge")).text).toBe(text);

    await button(page, ui.delete).click();
    await button(page.getByRole("dialog"), ui.delete).click();
    await page.getByText(t.none).waitFor();
    expect(await server.client.taskDefs.list()).toEqual([]);
  });

  it("an event handler is made, starts its workflow, and is turned off", async () => {
    const t = handlerWords[language];
    const { workflows, runs, eventHandlers } = server.client;
    const published = task("shipped", "EVENT", { sink: "conductor", inputParameters: { order: 7 } });
    await workflows.save({ name: "shipping", tasks: [published] });
    await workflows.save({
      name: "billing",
      tasks: [task("invoice", "SIMPLE", { inputParameters: { of: "${workflow.input.of}" } })],
    });
    const page = await visit(`${server.url}/event-handlers`, { language, theme: "dark" });
    await page.getByText(t.none).waitFor();
    await page.getByRole("link", { name: t.create }).first().click();
    await field(page, ui.name).fill("bill");
    await field(page, t.event).fill((await page.locator("option[value^='conductor:']").getAttribute("value"))!);
    await field(page, t.condition).fill("$.order > 0");
    await field(page, t.workflow).fill("billing");
    await addPair(page, language, t.inputs, "of", "${order}");

    await button(page, t.addAction).click();
    await field(page.getByRole("region", { name: t.numbered(2) }), t.action).selectOption("fail_task");
    await field(page, t.taskRef).waitFor();
    await expectAccessible(page);
    await button(page, draftWords[language].remove(t.numbered(2))).click();
    await button(page, ui.save).click();
    await page.getByRole("cell", { name: t.starts("billing") }).waitFor();

    await runs.start({ name: "shipping" });
    expect((await server.take("invoice")).inputData).toEqual({ of: 7 });

    await button(page, t.turnOff).click();
    await button(page.getByRole("dialog"), t.turnOff).click();
    await page.getByRole("cell", { name: t.off }).waitFor();
    expect(await eventHandlers.get("bill")).toMatchObject({ active: false, condition: "$.order > 0" });
  });
});
