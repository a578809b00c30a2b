import { describe, expect, it } from "vitest";
import { accessWords } from "../../console/src/words/access.ts";
import { uiWords } from "../../console/src/words/ui.ts";
import { workerWords } from "../../console/src/words/workers.ts";
import { StandIn } from "../gateways/xxl-job-executor.ts";
import { useServer } from "../support/server.ts";
import { expectAccessible, lacksBrowser, useBrowser } from "./browser.ts";
import { button, field } from "./editing.ts";
import { row } from "./operating.ts";

const [t, ui, { refusals }] = [accessWords.en, uiWords.en, workerWords.en];

describe.skipIf(lacksBrowser)("gateways in the console", { timeout: 120_000 }, () => {
  const server = useServer({ xxlJob: true });
  const visit = useBrowser();

  it("takes a group's token and a namespace's id, and shows a refused executor until it is let in", async () => {
    await server.ok("PUT /groups/shop");
    await server.ok("PUT /namespaces/staging");
    const page = await visit(`${server.url}/groups`);
    async function edit(name: string, change: () => Promise<unknown>): Promise<void> {
      await row(page, name).getByRole("button", { name: ui.edit }).click();
      await change();
      await button(page, ui.save).click();
      await button(page, ui.save).waitFor({ state: "detached" });
    }
    await edit("shop", () => field(page, t.groups.executorToken.label).fill("old-token"));
    await edit("staging", () => field(page, t.namespaces.clientId.label).fill("dev"));
    for (const name of ["shop", "staging"]) await edit(name, () => field(page, ui.description).fill("Changed"));
    expect(await server.ok("GET /namespaces/staging")).toMatchObject({ clientId: "dev", description: "Changed" });

    const executor = await StandIn.listen(server, "shop", { token: "wrong" });
    await executor.register();
    await page.goto(`${server.url}/workers`);
    await row(page, executor.url).getByText(refusals.causes.TOKEN_WRONG).waitFor();
    await expectAccessible(page);
    executor.token = "old-token";
    await executor.register();
    await page.getByText(refusals.title).waitFor({ state: "detached" });
    await row(page, executor.url).getByText(workerWords.en.statuses.CONNECTED).waitFor();

    await page.goto(`${server.url}/groups`);
    await edit("shop", () => page.getByLabel(t.groups.removeExecutorToken).check());
    expect(await server.ok("GET /groups/shop")).toMatchObject({ hasExecutorToken: false });
  });
});
