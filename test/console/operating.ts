/** Drives the pages on which operators watch and steer runs. */
import type { Locator, Page } from "playwright-core";
import type { Language } from "../../console/src/words/dictionary.ts";
import { uiWords } from "../../console/src/words/ui.ts";
import type { RunStatus } from "../../src/sdk/index.ts";
import { eventually } from "../support/api.ts";
import { expect } from "vitest";
import { button } from "./editing.ts";

export const link = (within: Page | Locator, name: string) => within.getByRole("link", { name, exact: true });
export const row = (page: Page, text: string) => page.getByRole("row").filter({ hasText: text });

/** Presses a button of the open dialog, and waits for the dialog to go. */
export async function submit(page: Page, name: string): Promise<void> {
  await button(page.getByRole("dialog"), name).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

export function expectRows(page: Page, count: number): Promise<void> {
  return eventually(async () => expect(await page.locator("tbody tr").count()).toBe(count));
}

export function runOn(page: Page, language: Language = "en") {
  return {
    situation: page.locator(".page > .notice"),
    node: (ref: string) => page.locator("[data-step]").filter({ has: page.getByText(ref, { exact: true }) }),
    panel: (ref: string) => page.getByRole("region", { name: ref, exact: true }),
    hasStatus: (status: RunStatus) =>
      page.locator(".page-head").getByText(uiWords[language].statuses[status], { exact: true }).waitFor(),
    /** The status of each task that the graph draws. */
    marks: async (): Promise<Record<string, string | undefined>> => {
      const pairs = await page
        .locator(".graph-node")
        .evaluateAll((nodes) => nodes.map((node) => [node.querySelector("strong")?.textContent, node.dataset.status]));
      return Object.fromEntries(pairs);
    },
  };
}
