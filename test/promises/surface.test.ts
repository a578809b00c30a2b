/** A program written against a release keeps working. `npm run record` adds what is new; nothing takes a line out. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { useServer } from "../support/server.ts";
import { apiFacts, cliFacts, sdkFacts, settingFacts } from "./facts.ts";

const server = useServer();
const openApi = async () => (await fetch(`${server.url}/openapi.json`)).json();

/** A field that has become optional to send, or certain to be got, is still there. */
const implied = (facts: string[]) =>
  new Set(facts.flatMap((fact) => [fact, fact.replace(/ is (optional|present)$/, "")]));

function broken(recorded: string[], facts: string[]): string[] {
  const holding = implied(facts);
  return recorded.filter((fact) => !holding.has(fact));
}

test.for([
  ["api", async () => apiFacts(await openApi())],
  ["sdk", sdkFacts],
  ["cli", cliFacts],
  ["settings", settingFacts],
] as const)("nothing has gone from the %s, and what is new is recorded", async ([name, gather]) => {
  const file = `${import.meta.dirname}/surface/${name}.txt`;
  const facts = [...new Set(await gather())].sort();
  expect(broken(readFileSync(file, "utf8").split("\n").filter(Boolean), facts), "No longer true").toEqual([]);
  await expect(`${facts.join("\n")}\n`).toMatchFileSnapshot(file);
});

test("a route that goes, or a field that becomes required, is noticed", async () => {
  const document: any = await openApi();
  const before = [...apiFacts(document)];
  delete document.paths["/api/workflow/{id}/pause"];
  document.components.schemas.StartWorkflowRequestInput.required.push("priority");
  expect(broken(before, [...apiFacts(document)])).toEqual(
    expect.arrayContaining(["PUT /api/workflow/{id}/pause", "sent StartWorkflowRequestInput.priority is optional"]),
  );
});
