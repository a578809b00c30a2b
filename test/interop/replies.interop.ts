/**
 * Downbeat's replies against those of a real Conductor server, which are on file. With CONDUCTOR_URL set to the API of
 * such a server on this machine, each scenario is first played there and recorded anew.
 */
import { expect, test } from "vitest";
import { useServer } from "../support/server.ts";
import { differences, reasons } from "./replies/differences.ts";
import { record, recorded } from "./replies/recording.ts";
import { names, play } from "./replies/scenarios.ts";

const conductor = process.env.CONDUCTOR_URL;
const server = useServer();

const compared = new Map<string, string[]>();

async function compare(name: string): Promise<string[]> {
  if (conductor) record(name, await play(name, conductor));
  const found = differences(recorded.get(name), await play(name, `${server.url}/api`), name);
  compared.set(name, found);
  return found;
}

test("the recording holds every scenario and no other", { skip: Boolean(conductor) }, () => {
  expect([...recorded.keys()]).toEqual(names);
});

test.each(names)("%s", async (name) => {
  const found = await compare(name);
  expect(found.filter((line) => !Object.values(reasons).some((where) => where.test(line)))).toEqual([]);
});

test("every listed reason explains a difference", async () => {
  const found: string[] = [];
  for (const name of names) found.push(...(compared.get(name) ?? (await compare(name))));
  expect(Object.keys(reasons).filter((reason) => !found.some((line) => reasons[reason].test(line)))).toEqual([]);
});
