import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { useServer } from "../support/server.ts";
import { lacksBrowser, useBrowser } from "./browser.ts";

const server = useServer();

describe("serving the console", () => {
  it.each(["/", "/runs/abc", "/workflows/a.b?version=2"])("answers %s with the page, under a policy", async (path) => {
    const reply = await fetch(server.url + path);
    expect(await reply.text()).toContain("<title>Downbeat</title>");
    expect(reply.headers.get("content-security-policy")).toContain("default-src 'none'; script-src 'self'");
    expect(reply.headers.get("cache-control")).toBe("no-cache");
  });

  it.each(["/api/nothing", "/assets/gone.js"])("does not answer %s with the page", async (path) => {
    expect((await fetch(server.url + path)).status).toBe(404);
  });

  it.each([
    ["/taskDef", "/task-definitions"],
    ["/workflowDef", "/workflows"],
    ["/workflowDef/a%20b/3", "/workflows/a%20b?version=3"],
  ])("redirects Conductor's %s", async (old, page) => {
    expect((await fetch(server.url + old, { redirect: "manual" })).headers.get("location")).toBe(page);
  });
});

describe.skipIf(lacksBrowser)("the shell", () => {
  const visit = useBrowser();

  it("loads its first page in under 400 KB gzipped", async () => {
    const page = await visit(`${server.url}/`);
    await page.getByRole("heading", { level: 1 }).waitFor();
    await page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
    const loaded = await page.evaluate<string[]>(
      "document.fonts.ready.then(() => performance.getEntriesByType('resource').map(({ name }) => name))",
    );
    expect(loaded.join()).toMatch(/\.js\b.*\.woff2/);

    let bytes = 0;
    for (const url of new Set([page.url(), ...loaded]))
      bytes += gzipSync(await (await fetch(url)).arrayBuffer()).length;
    expect(bytes).toBeLessThan(400_000);
  });

  it("keeps the chosen language and theme across a reload", async () => {
    const page = await visit(`${server.url}/nowhere`);
    await page.getByRole("button", { name: "Dark" }).click();
    await page.getByRole("button", { name: "简体中文" }).click();
    await page.reload();
    await page.getByRole("link", { name: "工作流" }).waitFor();
    expect(await page.locator("html").getAttribute("lang")).toBe("zh-CN");
    expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(15, 16, 20)");
  });
});
