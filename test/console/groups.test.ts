import { describe, expect, it } from "vitest";
import { ownerWords } from "../../console/src/words/owners.ts";
import { uiWords } from "../../console/src/words/ui.ts";
import { useServers } from "../support/server.ts";
import { simple } from "../support/tasks.ts";
import { expectAccessible, lacksBrowser, useBrowser } from "./browser.ts";
import { button, field } from "./editing.ts";
import { expectRows, row } from "./operating.ts";

const [t, ui] = [ownerWords.en, uiWords.en];
const owned = { group: "billing", sharedWith: ["default", "shipping"] };
const start = { name: "invoice" };

const FORMS = [
  { path: "/workflows/invoice/edit", read: (client) => client.workflows.get("invoice"), isShared: true },
  { path: "/task-definitions/refund", read: (client) => client.taskDefs.get("refund"), isShared: true },
  { path: "/calendars/holidays", read: (client) => client.calendars.get("holidays"), isShared: true },
  { path: "/event-handlers/paid", read: (client) => client.eventHandlers.get("paid"), isShared: false },
  { path: "/schedules/monthly/edit", read: (client) => client.schedules.get("monthly"), isShared: false },
];

describe.skipIf(lacksBrowser)("groups in the console", { timeout: 120_000 }, () => {
  const newServer = useServers();
  const visit = useBrowser();

  async function populated() {
    const server = await newServer();
    for (const name of ["billing", "shipping"]) await server.client.groups.save(name);
    const actions = [{ action: "start_workflow", start_workflow: start }];
    await server.client.apply({
      workflows: [{ ...start, tasks: [simple("charge")], ...owned }],
      taskDefs: [{ name: "refund", ...owned }],
      calendars: [{ name: "holidays", daysOff: ["2099-01-02"], ...owned }],
      eventHandlers: [{ name: "paid", group: "billing", event: "conductor:invoice:paid", active: true, actions }],
      schedules: [{ name: "monthly", cronExpression: "0 0 1 * *", paused: true, startWorkflowRequest: start }],
    });
    return server;
  }

  it.each(FORMS)("$path keeps the group and the sharing, until they are changed", async ({ path, read, isShared }) => {
    const server = await populated();
    const page = await visit(server.url + path);
    async function save(change: () => Promise<unknown>) {
      if (path.startsWith("/calendars")) await button(page, ui.edit).click();
      await change();
      await button(page, ui.save).click();
      await button(page, ui.save).waitFor({ state: "detached" });
      const { description, group, sharedWith = [] } = await read(server.client);
      return { description, group, sharedWith };
    }

    expect(await save(() => field(page, ui.description).fill("Checked"))).toEqual({
      description: "Checked",
      group: "billing",
      sharedWith: isShared ? owned.sharedWith : [],
    });
    await page.goto(server.url + path);
    const moved = await save(async () => {
      await field(page, t.group).selectOption("shipping");
      if (isShared) await field(page, t.sharedWith).fill("");
      await expectAccessible(page);
    });
    expect(moved).toEqual({ description: "Checked", group: "shipping", sharedWith: [] });
  });

  it("names each thing's group in lists, and filters runs by it", async () => {
    const server = await populated();
    await server.client.delayed.set("later", { after: "1d", startWorkflowRequest: start });
    await server.client.runs.start(start);
    await server.start([simple("other")]);
    const page = await visit(`${server.url}/runs`);
    await expectRows(page, 2);
    await page.getByRole("combobox", { name: t.group }).selectOption("billing");
    await expectRows(page, 1);
    expect(page.url()).toBe(`${server.url}/runs?group=billing`);
    for (const list of [
      "runs",
      "workflows",
      "task-definitions",
      "calendars",
      "event-handlers",
      "schedules",
      "delayed",
    ]) {
      await page.goto(`${server.url}/${list}`);
      await row(page, "billing").waitFor();
    }
  });

  it("says which triggers a disabled group holds back", async () => {
    const { client, url } = await populated();
    await client.groups.save("billing", { enabled: false });
    await client.schedules.resume("monthly");
    await client.delayed.set("later", { after: "1d", startWorkflowRequest: start });
    const page = await visit(url);
    for (const list of ["schedules", "event-handlers", "delayed"]) {
      await page.goto(`${url}/${list}`);
      expect(await row(page, "billing").innerText()).toContain(t.groupDisabled);
    }
  });

  it("says nothing of groups where there is only one", async () => {
    const server = await newServer();
    await server.client.taskDefs.save({ name: "refund" });
    const page = await visit(`${server.url}/task-definitions`);
    await row(page, "refund").waitFor();
    expect(await page.getByRole("columnheader", { name: t.group }).count()).toBe(0);
    await page.getByRole("link", { name: "refund" }).click();
    await field(page, ui.description).waitFor();
    expect(await field(page, t.group).count()).toBe(0);
  });
});
