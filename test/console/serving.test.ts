import Fastify from "fastify";
import { afterAll, describe, expect, it } from "vitest";
import { consoleRoutes } from "../../src/api/console.ts";
import { lacksBrowser, useBrowser } from "./browser.ts";

const app = Fastify({ forceCloseConnections: true }).register(consoleRoutes);
const url = await app.listen({ host: "127.0.0.1", port: 0 });
afterAll(() => app.close());

describe("serving the console", () => {
  it.each(["/", "/runs/abc", "/workflows/a.b?version=2"])("answers %s with the page, under a policy", async (path) => {
    const reply = await fetch(url + path);
    expect(await reply.text()).toContain("<title>Downbeat</title>");
    expect(reply.headers.get("content-security-policy")).toContain("default-src 'none'; script-src 'self'");
    expect(reply.headers.get("cache-control")).toBe("no-cache");
  });

  it.each(["/api/nothing", "/assets/gone.js"])("does not answer %s with the page", async (path) => {
    expect((await fetch(url + path)).status).toBe(404);
  });

  it.each([
    ["/taskDef", "/task-definitions"],
    ["/workflowDef", "/workflows"],
    ["/workflowDef/a%20b/3", "/workflows/a%20b?version=3"],
  ])("redirects Conductor's %s", async (old, page) => {
    expect((await fetch(url + old, { redirect: "manual" })).headers.get("location")).toBe(page);
  });
});

describe.skipIf(lacksBrowser)("the shell", () => {
  const visit = useBrowser();

  it("keeps the chosen language and theme across a reload", async () => {
    const page = await visit(`${url}/nowhere`);
    await page.getByRole("button", { name: "Dark" }).click();
    await page.getByRole("button", { name: "简体中文" }).click();
    await page.reload();
    await page.getByRole("link", { name: "工作流" }).waitFor();
    expect(await page.locator("html").getAttribute("lang")).toBe("zh-CN");
    expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(15, 16, 20)");
  });
});
