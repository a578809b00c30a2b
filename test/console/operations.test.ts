import { describe, expect, it } from "vitest";
import { homeWords } from "../../console/src/words/home.ts";
import { queueWords } from "../../console/src/words/queues.ts";
import { runWords } from "../../console/src/words/run.ts";
import { runsWords } from "../../console/src/words/runs.ts";
import { shellWords } from "../../console/src/words/shell.ts";
import { uiWords } from "../../console/src/words/ui.ts";
import { useServers } from "../support/server.ts";
import { noop, simple, task, wait } from "../support/tasks.ts";
import { expectAccessible, lacksBrowser, useBrowser } from "./browser.ts";
import { button, field } from "./editing.ts";
import { expectRows, link, row, submit } from "./operating.ts";

const [ui, run] = [uiWords.en, runWords.en];
const failing = [task("TERMINATE", "stop", { terminationStatus: "FAILED", terminationReason: "<b>Out of stock</b>" })];

describe.skipIf(lacksBrowser)("the pages that show what is happening", { timeout: 120_000 }, () => {
  const newServer = useServers();
  const visit = useBrowser();

  it("has at a glance what runs, fails, is due and lacks a worker, and leads to each", async () => {
    const t = homeWords.en;
    const server = await newServer();
    for (const tasks of [failing, [noop("a")], [noop("a")], [noop("a")]])
      await server.ended(await server.start(tasks, { name: "orders" }));
    await server.start([simple("resize")], { name: "images" });

    await server.client.schedules.save({
      name: "far-off",
      cronExpression: "at(2099-01-01T00:00:00)",
      startWorkflowRequest: { name: "orders" },
    });
    const page = await visit(server.url);

    await page.getByRole("region", { name: t.failingMost }).getByText(t.failedOf(1, 4)).waitFor();
    expect((await page.locator(".tile strong").allTextContents()).slice(0, 3)).toEqual(["1", "1", "75%"]);
    await page.getByRole("link", { name: "Failed 1, Terminated 0, Completed 3" }).waitFor();
    await page.getByRole("region", { name: t.comingUp }).getByText("far-off").waitFor();
    await server.client.tasks.poll("other", { workerId: "worker-1", timeoutMs: 0 });
    await page.getByRole("region", { name: t.online }).getByText("worker-1").waitFor();
    await page.getByText(t.nodes(1)).waitFor();
    await expectAccessible(page);

    await page.getByRole("link", { name: t.inLastDay }).click();
    await row(page, "<b>Out of stock</b>").waitFor();
    await expectRows(page, 1);
    await page.goBack();
    await link(page, "resize").click();
    await page.getByRole("dialog").getByRole("cell", { name: "images" }).waitFor();
  });

  it("filters and pages runs, and keeps both in the address", async () => {
    const t = runsWords.en;
    const server = await newServer();
    const page = await visit(`${server.url}/runs`, { theme: "dark" });
    await page.getByText(t.none).waitFor();

    const odd = 'odd "name" (a*, b)';
    await server.client.workflows.save({ name: "plain", tasks: [noop("a")] });
    await server.client.workflows.save({ name: odd, tasks: failing });
    await Promise.all(
      Array.from({ length: 52 }, (_, index) =>
        server.client.runs.start({ name: "plain", correlationId: `order-${index}-x` }),
      ),
    );
    await server.client.runs.start({ name: odd });
    await page.reload();
    await button(page, ui.nextPage).click();
    await page.reload();
    await page.getByText(ui.range("51", "53", "53")).waitFor();

    await field(page, t.workflow).selectOption(odd);
    await row(page, odd).waitFor();
    await button(page, ui.statuses.COMPLETED).click();
    await page.reload();
    await page.getByText(ui.noMatches).waitFor();

    await button(page, t.clearFilters).click();
    await field(page, t.search).pressSequentially("ORDER-17-x");
    await expectRows(page, 1);
    await row(page, "order-17-x").waitFor();
    await field(page, t.started).selectOption("custom");
    await field(page, t.to).fill("2020-01-02T08:00");
    await page.getByText(ui.noMatches).waitFor();
    expect(new URL(page.url()).searchParams.get("to")).toBe(String(Date.UTC(2020, 0, 2)));
  });

  it("acts on many runs after asking, and keeps those selected for which it failed", async () => {
    const server = await newServer();
    const ids = [await server.start([wait("w")]), await server.start([wait("w")]), await server.start([noop("a")])];
    const statuses = () => Promise.all(ids.map(async (id) => (await server.run(id)).status));
    const page = await visit(`${server.url}/runs`);
    const bar = page.getByRole("group", { name: ui.selection });

    await field(page, ui.selectAll).check();
    await button(bar, run.terminate).click();
    await page.getByText(run.terminateTitle(2)).waitFor();
    await submit(page, ui.cancel);
    expect(await statuses()).toEqual(["RUNNING", "RUNNING", "COMPLETED"]);

    await server.client.runs.signal(ids[1]!);
    await button(bar, run.pause).click();
    await page.getByText(ui.bulkFailed(1, "")).waitFor();
    await bar.getByText(ui.selected(1)).waitFor();
    expect(await statuses()).toEqual(["PAUSED", "COMPLETED", "COMPLETED"]);
    await expectAccessible(page);

    await row(page, ui.statuses.PAUSED).waitFor();
    await field(page, ui.selectAll).check();
    await button(bar, ui.delete).click();
    await submit(page, ui.delete);
    await expectRows(page, 1);
    expect((await server.client.runs.search()).results.map(({ workflowId }) => workflowId)).toEqual([ids[0]]);
  });

  it("lists queues with the stuck ones first, and requeues what a worker holds", async () => {
    const t = queueWords.en;
    const server = await newServer();
    const page = await visit(`${server.url}/queues`);
    await page.getByText(t.none).waitFor();

    await server.start([simple("zip")]);
    const id = await server.start([simple("mail")]);
    await server.take("mail");
    await row(page, "mail").getByText("tester").waitFor();
    expect(await page.locator("tbody tr").first().textContent()).toContain(`zip1${t.unpolled}`);

    await button(row(page, "mail"), t.requeue).click();
    await submit(page, t.requeue);
    await page.getByText(t.requeued(1)).waitFor();
    expect((await server.run(id)).tasks[0].status).toBe("SCHEDULED");
    await server.take("mail");
    await link(page, shellWords.en.workers).click();
    await row(page, "tester").getByText("mail").waitFor();
  });

  it("says on every list when it cannot be loaded, and loads it on a second try", async () => {
    const { url } = await newServer();
    const page = await visit(url, { failingCalls: /\/api\// });
    for (const path of [
      "/",
      "/runs",
      "/queues",
      "/schedules",
      "/calendars",
      "/delayed",
      "/jobs",
      "/workers",
      "/retry-scenes",
      "/dead-letters",
    ]) {
      await page.route("**/api/**", (route) => route.abort());
      await page.goto(path);
      await button(page, ui.tryAgain).waitFor();
      await page.unrouteAll();
      // Some lists try again by themselves, so the button may be gone before it is pressed.
      await button(page, ui.tryAgain).evaluateAll((buttons) => buttons.forEach((one) => (one as HTMLElement).click()));
      await page.locator(".state[data-tone=accent], .state[data-tone=green], .welcome").waitFor();
      expect(await page.getByText(ui.loadFailed).count()).toBe(0);
    }
  });
});
