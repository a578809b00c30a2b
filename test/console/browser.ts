/** The system's Chromium. A test fails if a page logs an error, breaks the content security policy, or upsets axe. */
import { existsSync } from "node:fs";
import axe from "axe-core";
import { type Browser, type Page, chromium } from "playwright-core";
import { afterAll, afterEach, expect } from "vitest";
import type { Language } from "../../console/src/words/dictionary.ts";
import { lacks } from "../support/missing.ts";

const executablePath = [
  process.env.CHROMIUM,
  "/usr/bin/chromium",
  "/usr/bin/chromium-browser",
  "/usr/bin/google-chrome",
].find((path) => path && existsSync(path));

/** For `describe.skipIf`. In CI nothing is skipped, so a missing browser fails. */
export const lacksBrowser = lacks(executablePath, "Chromium: install it, or set CHROMIUM to its path");

export const LANGUAGES: Language[] = ["en", "zh"];

interface VisitOptions {
  language?: Language;
  theme?: "light" | "dark";
  /** Chromium logs each call that fails. These are the addresses at which the test means one to. */
  failingCalls?: RegExp;
}

/** Call it in each state worth checking, such as with a dialog open. A test's last state is checked anyway. */
export async function expectAccessible(page: Page): Promise<void> {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))).toEqual(
    [],
  );
}

/** Call it once in a file or suite. It gives `visit`, which opens an address in a fresh profile at a laptop's size. */
export function useBrowser(): (url: string, options?: VisitOptions) => Promise<Page> {
  let browser: Browser | undefined;
  const visits: { page: Page; errors: string[] }[] = [];

  afterAll(() => browser?.close());
  afterEach(async ({ task }) => {
    const ended = visits.splice(0);
    try {
      for (const { page, errors } of ended) {
        if (task.result?.state !== "fail") await expectAccessible(page);
        expect(errors).toEqual([]);
      }
    } finally {
      await Promise.all(ended.map(({ page }) => page.context().close()));
    }
  });

  return async (url, { language = "en", theme = "light", failingCalls } = {}) => {
    browser ??= await chromium.launch({ executablePath, args: ["--no-sandbox"] });
    const page = await browser.newPage({
      baseURL: url,
      locale: language === "zh" ? "zh-CN" : "en-US",
      timezoneId: "Asia/Shanghai",
      colorScheme: theme,
      reducedMotion: "reduce",
      viewport: { width: 1366, height: 768 },
    });
    page.setDefaultTimeout(20_000);
    const errors: string[] = [];
    visits.push({ page, errors });

    page.on("pageerror", (error) => errors.push(String(error.stack)));
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) errors.push(`Called another host: ${request.url()}`);
    });
    page.on("console", (message) => {
      const { url: source } = message.location();
      // The editor checks a draft as it is typed, and 400 is that route's answer for one that is not finished.
      const isDraftCheck = source.endsWith("/metadata/workflow/validate") && message.text().includes("status of 400");
      const isMeant =
        message.text().startsWith("Failed to load resource") && (isDraftCheck || failingCalls?.test(source));
      if (message.type() === "error" && !isMeant) errors.push(`${message.text()} (${source})`);
    });
    await page.addInitScript(
      "addEventListener('securitypolicyviolation', (event) => console.error('Policy broken: ' + event.violatedDirective))",
    );
    await page.goto(url);
    return page;
  };
}
