import { describe, expect, it } from "vitest";
import { dagWords } from "../../console/src/words/dag.ts";
import { draftWords } from "../../console/src/words/drafts.ts";
import { editorWords } from "../../console/src/words/editor.ts";
import { graphWords } from "../../console/src/words/graph.ts";
import { runWords } from "../../console/src/words/run.ts";
import { settingWords } from "../../console/src/words/settings.ts";
import { uiWords } from "../../console/src/words/ui.ts";
import { eventually } from "../support/api.ts";
import { useServer } from "../support/server.ts";
import { expectAccessible, lacksBrowser, useBrowser } from "./browser.ts";
import { task } from "./definitions.ts";
import { button, editorOn, field } from "./editing.ts";
import { runOn, submit } from "./operating.ts";

const node = (ref: string, ...dependsOn) => task(ref, "SIMPLE", dependsOn.length > 0 ? { dependsOn } : {});

describe.skipIf(lacksBrowser)("DAGs in the console", () => {
  const server = useServer();
  const visit = useBrowser();
  const edgesOf = async (name: string) =>
    Object.fromEntries(
      (await server.client.workflows.get(name)).tasks.map((one) => [one.taskReferenceName, one.dependsOn]),
    );

  it("are drawn by dragging, with a job and a decision, and run so", async () => {
    const language = "en";
    const [t, settings] = [dagWords[language], settingWords[language]];
    const name = "nightly";
    await server.client.jobs.save("probe", { http: { uri: `${server.url}/health` } });
    const page = await visit(`${server.url}/new-workflow`, { language });
    const editor = editorOn(page, language);
    await editor.fill(uiWords[language].name, name);
    await field(editor.settings, t.isDag).check();
    // Playwright cannot drag while it scrolls.
    await button(page, "JSON").click();

    await editor.offer("JOB").click();
    await editor.fill(settings.job, "probe");
    await editor.rename(settings.reference, "probe");
    await editor.offer("CONDITION").click();
    await editor.rename(settings.reference, "check");
    await editor.fill(t.holdsIf("yes"), "#taskStatus == 'COMPLETED'");
    for (const ref of ["load", "complain"]) {
      await editor.drag("NOOP", "tasks", 0);
      await editor.rename(settings.reference, ref);
    }
    await button(page, t.drawFrom("check")).dragTo(editor.node("load"));
    await editor.node("check").dragTo(editor.node("complain"));
    await editor.node("check").click();
    await editor.rename(draftWords[language].nameOf("yes"), "up");
    await field(editor.settings, t.when("probe")).selectOption("END");

    await editor.node("load").dragTo(editor.node("probe"));
    await page.getByText(t.cycle("load → probe → check → load")).waitFor();
    await editor.problems.getByText(editorWords[language].noProblems).waitFor();
    await expectAccessible(page);
    await editor.save(name);
    expect(await edgesOf(name)).toMatchObject({
      probe: undefined,
      check: [{ task: "probe", on: "END" }],
      load: [{ task: "check", case: "up" }],
      complain: [{ task: "check", case: "otherwise" }],
    });
    await page.getByText(graphWords[language].on.END).waitFor();

    await page.goto(`/runs/${await server.client.runs.start({ name })}`);
    const run = runOn(page, language);
    await run.hasStatus("COMPLETED");
    await run.node("complain").getByText(t.chose("check", "up")).waitFor();
    expect(await run.marks()).toMatchObject({ check: "COMPLETED", load: "COMPLETED", complain: "SKIPPED" });
  });

  it("keep their edges right through keys, renaming, removal and undo", async () => {
    const t = dagWords.en;
    await server.client.workflows.save({
      name: "keys",
      dag: true,
      tasks: [node("a"), node("b", "a"), node("c", "a"), node("d", "b", "c"), node("e", "d")],
    });
    const page = await visit(`${server.url}/workflows/keys/edit`, { theme: "dark" });
    const editor = editorOn(page);
    await button(page, t.drawFrom("b")).press("Enter");
    await page.getByText(t.chooseDownstream("b")).waitFor();
    await expectAccessible(page);
    await editor.node("e").press("Enter");
    await button(page, t.edge("a", "c")).press("Delete");
    await button(page, t.edge("a", "b")).press("Delete");
    await button(page, "Undo").click();
    await editor.node("a").click();
    await editor.rename(settingWords.en.reference, "first");
    await editor.node("d").press("Delete");
    await editor.save("keys");
    expect(await edgesOf("keys")).toEqual({ first: undefined, b: ["first"], c: undefined, e: ["b"] });
  });

  it("become a sequence in the order of their edges, and a chain again", async () => {
    await server.client.workflows.save({ name: "turn", dag: true, tasks: [node("c", "b"), node("a"), node("b", "a")] });
    const page = await visit(`${server.url}/workflows/turn/edit`);
    const editor = editorOn(page);
    await field(page, dagWords.en.isDag).uncheck();
    await editor.save("turn");
    expect((await server.client.workflows.get("turn")).dag).toBeFalsy();
    expect(Object.entries(await edgesOf("turn"))).toEqual(["a", "b", "c"].map((ref) => [ref, undefined]));

    await page.goto("/workflows/turn/edit");
    await field(page, dagWords.en.isDag).check();
    await editor.save("turn");
    expect(await edgesOf("turn")).toEqual({ a: undefined, b: ["a"], c: ["b"] });
  });

  it("say why a node was skipped, and what a rerun takes with it", async () => {
    const tasks = [
      node("dump"),
      node("dims"),
      node("facts", "dump", "dims"),
      node("page", { task: "dump", on: "FAILURE" }),
    ];
    const id = await server.client.runs.start({ name: "why", workflowDef: { name: "why", dag: true, tasks } });
    await server.work("dims");
    await server.work("dump", "FAILED_WITH_TERMINAL_ERROR");
    await server.work("page");
    const page = await visit(`${server.url}/runs/${id}`);
    const run = runOn(page);
    await run.hasStatus("FAILED");
    await run.node("facts").getByText(dagWords.en.because.FAILURE("dump")).waitFor();
    await expectAccessible(page);

    await run.node("dump").click();
    await button(run.panel("dump"), runWords.en.rerun).click();
    await page.getByRole("dialog").getByText("facts, page").waitFor();
    await submit(page, runWords.en.rerun);
    await server.work("dump");
    await server.work("facts");
    await run.hasStatus("COMPLETED");
    await eventually(async () => expect(await run.marks()).toMatchObject({ facts: "COMPLETED", page: "SKIPPED" }));
  });

  it("render only what is near the view, of 5,000 nodes", async () => {
    const tasks = Array.from({ length: 5000 }, (_, index) =>
      index < 50 ? node(`n${index}`) : node(`n${index}`, `n${index - 50}`, `n${Math.max(0, index - 51)}`),
    );
    await server.client.workflows.save({ name: "large", dag: true, tasks });
    const page = await visit(`${server.url}/workflows/large?task=n4999`);
    await runOn(page).node("n4999").waitFor();
    expect(await runOn(page).node("n0").count()).toBe(0);
    // Axe would take long over so many nodes.
    await page.goto("/workflows");
    await page.getByRole("link", { name: "large" }).waitFor();
  });

  it("take a sensor that waits for its event, in Chinese", async () => {
    const language = "zh";
    const t = dagWords[language].sensor;
    const name = "sensing";
    const page = await visit(`${server.url}/new-workflow`, { language });
    const editor = editorOn(page, language);
    await editor.fill(uiWords[language].name, name);
    await editor.offer("SENSOR").click();
    await editor.fill(settingWords[language].url, "https://example.com");
    await field(editor.settings, t.kind).selectOption("event");
    await editor.fill(t.event, "webhook:paid");
    await editor.fill(t.keyPath, "order");
    await editor.fill(t.key, name);
    await editor.fill(t.timeout, "600");
    await expectAccessible(page);
    await editor.save(name);
    expect((await server.client.workflows.get(name)).tasks[0]!.inputParameters).toEqual({
      event: { name: "webhook:paid", keyPath: "order", key: name },
      timeoutSeconds: 600,
    });

    await page.goto(`/runs/${await server.client.runs.start({ name })}`);
    await runOn(page, language).hasStatus("RUNNING");
    await expectAccessible(page);
    await server.client.hooks.send("paid", { order: name });
    await runOn(page, language).hasStatus("COMPLETED");
  });
});
