/** Drives the visual editor as its user does. */
import type { Locator, Page } from "playwright-core";
import type { Language } from "../../console/src/words/dictionary.ts";
import { draftWords } from "../../console/src/words/drafts.ts";
import { editorWords } from "../../console/src/words/editor.ts";
import { graphWords } from "../../console/src/words/graph.ts";
import { settingWords } from "../../console/src/words/settings.ts";
import { uiWords } from "../../console/src/words/ui.ts";
import { workflowWords } from "../../console/src/words/workflows.ts";

type TaskType = keyof typeof graphWords.en.types;
type Words = string | { label: string };

const labelOf = (words: Words) => (typeof words === "string" ? words : words.label);

export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
export const field = (within: Page | Locator, words: Words) => within.getByLabel(labelOf(words), { exact: true });

/** Adds a row to a group of names and values. */
export async function addPair(within: Page | Locator, language: Language, group: Words, name: string, value?: string) {
  const adder = field(within, draftWords[language].addTo(labelOf(group)));
  await adder.fill(name);
  await adder.press("Enter");
  if (value !== undefined) await field(within, draftWords[language].valueFor(name)).fill(value);
}

export function editorOn(page: Page, language: Language = "en") {
  const t = editorWords[language];
  const settings = page.getByRole("region", { name: t.settings, exact: true });
  const offer = (type: TaskType) =>
    button(page.getByRole("region", { name: t.palette }), graphWords[language].types[type]);
  const place = (...path: (string | number)[]) => page.locator(`[data-place='${JSON.stringify(path)}']`);

  async function rename(words: Words, name: string) {
    await field(settings, words).fill(name);
    await field(settings, words).press("Enter");
  }

  return {
    settings,
    offer,
    place,
    rename,
    json: field(page, draftWords[language].asJson),
    problems: page.getByRole("status", { name: t.check }),
    node: (ref: string) =>
      page.locator("[data-step]").filter({ has: page.getByText(ref, { exact: true }).and(page.locator("strong")) }),
    refs: () => page.locator("[data-step] strong").allTextContents(),
    fill: (words: Words, text: string) => field(settings, words).fill(text),
    addPair: (group: Words, name: string, value?: string) => addPair(settings, language, group, name, value),
    /** Drags a type from the palette to the place that a path names. */
    drag: (type: TaskType, ...path: (string | number)[]) => offer(type).dragTo(place(...path)),
    async save(name: string) {
      await button(page, uiWords[language].save).click();
      await page.waitForURL(({ pathname }) => pathname === `/workflows/${encodeURIComponent(name)}`);
    },
  };
}

/**
 * From any page, builds and saves `weather`: queryWeather (ref `weather`), then the switch `hot`, whose case `Warning`
 * runs sendMessage (ref `message`). It ends on the workflow's page.
 */
export async function buildWeatherWorkflow(page: Page, language: Language, name = "weather"): Promise<void> {
  const t = settingWords[language];
  const { nameOf, valueFor } = draftWords[language];
  const { workflows, newWorkflow } = workflowWords[language];
  const editor = editorOn(page, language);

  await page.getByRole("navigation").getByRole("link", { name: workflows, exact: true }).click();
  await page.getByRole("link", { name: newWorkflow }).first().click();
  await editor.fill(uiWords[language].name, name);
  await editor.fill(t.inputNames, "city");

  await editor.drag("SIMPLE", "tasks", 0);
  await editor.fill(t.taskName, "queryWeather");
  await editor.rename(t.reference, "weather");
  await editor.addPair(t.inputs, "city");
  await page.getByRole("option", { name: "${workflow.input.city}" }).click();

  await editor.drag("SWITCH", "tasks", 1);
  await editor.rename(t.reference, "hot");
  await editor.rename(nameOf("value"), "temperature");
  await editor.fill(valueFor("temperature"), "${weather.output.temperature}");
  await field(editor.settings, t.chooseBy).selectOption("javascript");
  await editor.fill(t.caseScript, "$.temperature > 37 ? 'Warning' : ''");
  await editor.rename(nameOf("yes"), "Warning");

  await editor.drag("SIMPLE", "tasks", 1, "decisionCases", "Warning", 0);
  await editor.fill(t.taskName, "sendMessage");
  await editor.rename(t.reference, "message");
  await editor.addPair(t.inputs, "content", "${workflow.input.city}气温为${weather.output.temperature}度");

  await editor.save(name);
}
