import { describe, expect, it } from "vitest";
import { homeWords } from "../../console/src/words/home.ts";
import { runWords } from "../../console/src/words/run.ts";
import { scheduleFormWords } from "../../console/src/words/schedule-form.ts";
import { scheduleWords } from "../../console/src/words/schedules.ts";
import { shellWords } from "../../console/src/words/shell.ts";
import { uiWords } from "../../console/src/words/ui.ts";
import { workflowWords } from "../../console/src/words/workflows.ts";
import { useServers } from "../support/server.ts";
import { LANGUAGES, expectAccessible, lacksBrowser, useBrowser } from "./browser.ts";
import { buildWeatherWorkflow, button, field } from "./editing.ts";
import { link, runOn, submit } from "./operating.ts";

describe.skipIf(lacksBrowser).each(LANGUAGES)("a newcomer's first hour, in %s", (language) => {
  const newServer = useServers();
  const visit = useBrowser();
  const [home, run, form, schedule, ui] = [
    homeWords[language],
    runWords[language],
    scheduleFormWords[language],
    scheduleWords[language],
    uiWords[language],
  ];

  it("runs the example with one click, and no worker", async () => {
    const { url } = await newServer();
    const page = await visit(url, { language, theme: "dark" });
    await page.getByText(home.welcome).waitFor();
    await expectAccessible(page);
    await button(page, home.runExample).click();

    const shown = runOn(page, language);
    await shown.hasStatus("COMPLETED");
    expect(await shown.marks()).toMatchObject({ add_gift: "COMPLETED", add_postage: undefined, pack: "COMPLETED" });
    await page.getByRole("tab", { name: run.output }).click();
    await page.getByText("Please pay 115").waitFor();
  });

  it("builds the weather workflow, schedules it, watches it fail, and fixes and resumes it", async () => {
    const server = await newServer();
    const page = await visit(server.url, { language });
    await buildWeatherWorkflow(page, language);

    await link(page.getByRole("main"), workflowWords[language].schedule).click();
    await field(page, ui.name).fill("heat-watch");
    await field(page, run.input).fill('{"city": "Guangzou"}');
    await field(page, form.expression).fill("*/2 * * * * *");
    await field(page, form.overlap).selectOption("SKIP");

    await page.getByText("Spring", { exact: true }).and(page.locator(".badge")).waitFor();
    await expectAccessible(page);
    await button(page, ui.save).click();

    // The schedule fires by itself. Its run waits for a worker, so later slots are skipped until it is paused.
    const firstTask = page.getByRole("group", { name: schedule.grid }).getByRole("link", { name: /weather/ });
    await firstTask.waitFor();
    await button(page, run.pause).click();
    await button(page, run.resume).waitFor();
    await firstTask.click();
    const shown = runOn(page, language);
    await shown.situation
      .getByText(/No worker has ever polled the queue queryWeather|从未有 Worker 轮询过队列 queryWeather/)
      .waitFor();
    await expectAccessible(page);

    const task = await server.take("queryWeather");
    expect(task.inputData).toEqual({ city: "Guangzou" });
    await server.report(
      task,
      "FAILED_WITH_TERMINAL_ERROR",
      {},
      { reasonForIncompletion: "No city is called Guangzou", logs: [{ log: "GET /cities/Guangzou: 404" }] },
    );
    await shown.hasStatus("FAILED");
    await page.getByRole("tab", { name: run.logs }).click();
    await page.getByText("GET /cities/Guangzou: 404").waitFor();

    await link(page.getByRole("navigation"), shellWords[language].home).click();
    await page
      .getByRole("region", { name: home.latestFailures })
      .getByText("weather: No city is called Guangzou", { exact: true })
      .click();
    await button(page, run.fix).click();
    await page.getByText(run.changeRunInput).click();
    await field(page, run.runInput).fill('{"city": "广州"}');
    await expectAccessible(page);
    await submit(page, run.fix);

    expect((await server.work("queryWeather", "COMPLETED", { temperature: 39 })).inputData).toEqual({ city: "广州" });
    expect((await server.work("sendMessage")).inputData).toEqual({ content: "广州气温为39度" });
    await shown.hasStatus("COMPLETED");
    expect(await shown.marks()).toEqual({ weather: "COMPLETED", hot: "COMPLETED", message: "COMPLETED" });
    expect(await page.locator(".graph-case[data-taken=true]").allTextContents()).toEqual(["Warning"]);
    await expectAccessible(page);

    await link(page.getByRole("navigation"), shellWords[language].schedules).click();
    await link(page, "heat-watch").click();
    await page.getByRole("link", { name: `message · ${ui.statuses.COMPLETED}` }).waitFor();
  }, 180_000);
});
