import { describe, expect, it } from "vitest";
import { accessWords } from "../../console/src/words/access.ts";
import { calendarWords } from "../../console/src/words/calendars.ts";
import { homeWords } from "../../console/src/words/home.ts";
import { ownerWords } from "../../console/src/words/owners.ts";
import { runWords } from "../../console/src/words/run.ts";
import { scheduleWords } from "../../console/src/words/schedules.ts";
import { sessionWords } from "../../console/src/words/session.ts";
import { shellWords } from "../../console/src/words/shell.ts";
import { uiWords } from "../../console/src/words/ui.ts";
import { workflowWords } from "../../console/src/words/workflows.ts";
import { eventually } from "../support/api.ts";
import { useServers } from "../support/server.ts";
import { LANGUAGES, expectAccessible, lacksBrowser, useBrowser } from "./browser.ts";
import { button, field } from "./editing.ts";
import { ASKING, CLOSED, PASSWORD, heading, logIn, menu, populate } from "./members.ts";
import { expectRows, link, row, submit } from "./operating.ts";

describe.skipIf(lacksBrowser)("the console behind log-in", { timeout: 120_000 }, () => {
  const newServer = useServers();
  const visit = useBrowser();
  const [t, shell, ui] = [sessionWords.en, shellWords.en, uiWords.en];

  async function open(path: string, options = {}, settings = {}) {
    const server = await newServer({ ...CLOSED, ...settings });
    const members = await populate(server);
    return { server, ...members, page: await visit(server.url + path, { failingCalls: ASKING, ...options }) };
  }

  it.each(LANGUAGES)("leads to the page that was asked for, and logs out, in %s", async (language) => {
    const words = sessionWords[language];
    const theme = language === "zh" ? "dark" : "light";
    const { page, server } = await open("/workflows?q=inv", { language, theme, failingCalls: /\/api\/(me|login)$/ });
    await logIn(page, "admin", { password: "wrong", language });
    await page.getByRole("alert").getByText(words.wrongPassword).waitFor();
    await expectAccessible(page);
    await logIn(page, "admin", { language });
    await row(page, "invoice").waitFor();
    await expectRows(page, 1);

    const [{ value: token }] = await page.context().cookies();
    expect(await page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])")).not.toContain(token);
    await page.reload();
    await menu(page, words.account, "admin").click();
    await expectAccessible(page);
    await button(page, words.logOut).click();
    await page.waitForURL(`${server.url}/`);
    await heading(page, words.logIn).waitFor();
    expect((await server.call("GET /me", undefined, { authorization: `Bearer ${token}` })).status).toBe(401);
  });

  it("says when there have been too many wrong passwords", async () => {
    const { page, server } = await open("/", { failingCalls: /\/api\/(me|login)$/ });
    await heading(page, t.logIn).waitFor();
    await Promise.all(Array.from({ length: 5 }, () => server.call("POST /login", { username: "mei", password: "no" })));
    await logIn(page, "mei");
    expect(await page.getByRole("alert").innerText()).toBe(t.throttled);
  });

  it("keeps an open form while its user logs in again, and drops it for another user", async () => {
    const { page, admin, addUser } = await open("/calendars", { failingCalls: /\/api\// });
    await addUser("mei", { group: "billing", role: "EDITOR" });
    await logIn(page, "admin");
    await page.getByText(calendarWords.en.none).waitFor();
    async function saveWithoutSession(name: string) {
      await button(page, calendarWords.en.create).click();
      await field(page, ui.name).fill(name);
      await page.context().clearCookies();
      await field(page, ui.name).press("Enter");
      await page.getByText(t.sessionEnded).waitFor();
    }

    await saveWithoutSession("holidays");
    await expectAccessible(page);
    await page.keyboard.type(PASSWORD);
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").getByText(t.notDone).waitFor();
    await submit(page, ui.save);
    await heading(page, "holidays").waitFor();
    expect((await admin.calendars.get("holidays")).group).toBe("default");

    await link(page.getByRole("navigation"), shell.calendars).click();
    await row(page, "holidays").waitFor();
    await saveWithoutSession("private");
    await logIn(page, "mei");
    await menu(page, t.account, "mei").waitFor();
    expect(await page.locator("dialog, tbody tr").count()).toBe(0);
  });

  it("changes one's password", async () => {
    const { page, server } = await open("/runs", { failingCalls: /\/api\/me(\/password)?$/ });
    await logIn(page, "admin");
    await menu(page, t.account, "admin").click();
    await button(page, t.changePassword).click();
    const dialog = page.getByRole("dialog");
    await field(dialog, t.oldPassword).fill("not it");
    await field(dialog, t.newPassword).fill("battery staple");
    for (const [again, problem] of [
      ["battery stable", t.passwordsDiffer],
      ["battery staple", t.wrongOldPassword],
    ]) {
      await field(dialog, t.again).fill(again);
      await button(dialog, t.changePassword).click();
      await dialog.getByText(problem).waitFor();
    }
    await field(dialog, t.oldPassword).fill(PASSWORD);
    await submit(page, t.changePassword);
    expect(await server.client.account.login("admin", "battery staple")).toHaveProperty("token");
  });

  it("is turned on by the first user, after a warning", async () => {
    const server = await newServer();
    const users = accessWords.en.users;
    const page = await visit(`${server.url}/users`, { failingCalls: /\/api\/(me|users)\b/ });
    await page.getByText(users.noneHint).waitFor();
    expect(await page.getByRole("button", { name: t.account }).count()).toBe(0);
    await button(page, users.create).click();
    await page.getByText(users.firstWarning).waitFor();
    await field(page, t.password).fill(PASSWORD);
    await field(page, t.again).fill(PASSWORD);
    await button(page, users.createFirst).click();
    await page.getByText(t.nowOn).waitFor();
    await logIn(page, "admin");
    await row(page, "admin").getByText("Admin", { exact: true }).waitFor();
  });

  it.each(["", "/downbeat"])("keeps the namespace in the address, under the base path '%s'", async (basePath) => {
    const { page, server, staging } = await open("", {}, { basePath: basePath || undefined });
    const stray: string[] = [];
    page.on("request", (request) => request.url().startsWith(server.url) || stray.push(request.url()));
    await logIn(page, "admin");
    await link(page.getByRole("navigation"), shell.workflows).click();
    await link(page, "invoice").click();
    await menu(page, t.namespace, "default").click();
    await link(page, "预发").click();
    await link(page, "trial").waitFor();
    await expectRows(page, 1);

    await button(page, workflowWords.en.startTitle("trial")).click();
    await submit(page, workflowWords.en.start);
    await heading(page, "trial").waitFor();
    const [{ workflowId }] = (await staging.runs.search({})).results;
    const address = `${server.url}/ns/${encodeURIComponent("预发")}/runs/${workflowId}`;
    expect(page.url()).toBe(address);
    await page.reload();
    await button(page, shell.skip).press("Enter");
    expect(await page.evaluate("document.activeElement.tagName")).toBe("MAIN");
    expect(page.url()).toBe(address);
    for (const href of await page.locator("a").evaluateAll((links) => links.map((one) => one.href))) {
      if (!href.startsWith(server.url)) stray.push(href);
    }
    expect(stray).toEqual([]);

    const elsewhere = await visit(address, { failingCalls: ASKING });
    await logIn(elsewhere, "admin");
    await heading(elsewhere, "trial").waitFor();
    await menu(elsewhere, t.namespace, "预发").waitFor();
  });

  it("holds and resumes all schedules with only a cookie", async () => {
    const { page, admin } = await open("/schedules");
    await logIn(page, "admin");
    await button(page, scheduleWords.en.pauseAll).click();
    await submit(page, scheduleWords.en.pauseAll);
    await page.getByText(scheduleWords.en.allHeld).waitFor();
    await button(page, scheduleWords.en.resumeAll).click();
    await eventually(async () => expect((await admin.schedules.status()).paused).toBe(false));
  });

  it("takes a user to their own namespace, but shows no namesake for a link to another", async () => {
    const { page, server, addUser, staging } = await open("/");
    await staging.groups.save("empty");
    await addUser("mei", { namespace: "预发", group: "empty", role: "OPERATOR" });
    await logIn(page, "mei");
    await page.getByText(homeWords.en.nothingYet).waitFor();
    await menu(page, t.namespace, "预发").waitFor();
    expect(await button(page, homeWords.en.runExample).count()).toBe(0);
    await page.goto(`${server.url}/workflows/invoice`);
    await page.getByText(t.notMember("default")).waitFor();
  });

  it("offers a user only what their role in each group allows", async () => {
    const { page, server, admin, addUser } = await open("/workflows");
    await addUser("mei", { group: "billing", role: "OPERATOR" }, { group: "shipping", role: "VIEWER" });
    await logIn(page, "mei");
    await expectRows(page, 2);
    const controls = (within) => within.locator(".button").allInnerTexts();
    expect(await controls(row(page, "invoice"))).toEqual([workflowWords.en.start]);
    expect(await controls(row(page, "parcel"))).toEqual([]);
    expect(await controls(page.locator(".page-head"))).toEqual([]);
    expect(await link(page, shell.users).count()).toBe(0);

    for (const [name, offered] of [
      ["invoice", [runWords.en.pause, runWords.en.terminate]],
      ["parcel", []],
    ] as const) {
      await page.goto(`${server.url}/runs/${await admin.runs.start({ name })}`);
      await heading(page, name).waitFor();
      expect((await controls(page.locator(".page-head"))).filter(Boolean)).toEqual(offered);
    }
    await page.goto(`${server.url}/workflows/invoice/edit`);
    await page.getByText(ownerWords.en.readOnly("billing")).waitFor();
    expect(await button(page, ui.save).count()).toBe(0);
    await page.goto(`${server.url}/tokens`);
    await page.getByText(t.adminsOnly).waitFor();
  });
});
