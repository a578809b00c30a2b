/** A damaged message is taken or refused, never answered with an internal error, and the server goes on. */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BareWorker, runJob } from "../jobs/fleet.ts";
import { eventually } from "../support/api.ts";
import { dialects } from "../support/databases.ts";
import { useServer } from "../support/server.ts";
import { damaged, mutated, round } from "./mutations.ts";

const held = { taskId: "TASK", fence: 1 };
const HELLO = {
  type: "hello",
  protocol: 1,
  id: "ID",
  serial: 1,
  name: "w",
  group: "default",
  domain: "d",
  handlers: ["h"],
  labels: { a: "b" },
  concurrency: 2,
  holding: [held],
  draining: false,
};
const REPORT = {
  type: "report",
  batch: 1,
  logs: [{ ...held, offset: 0, lines: [{ log: "a line", createdTime: 1_800_000_000_000 }] }],
  progress: [{ ...held, percent: 50, message: "half" }],
  results: [{ ...held, status: "FAILED", begun: true, output: { a: 1 }, reason: "why" }],
};
const textsOf = (sample) =>
  fc.oneof(
    { arbitrary: damaged(sample).map((one) => JSON.stringify(one)), weight: 4 },
    mutated([JSON.stringify(sample)]),
  );

async function answerTo(worker: BareWorker, text: string, type: string): Promise<string> {
  worker.socket.send(text);
  const answer = await eventually(() => {
    const found = worker.messages.find((message) => message.type === type || message.type === "refusal");
    expect(found).toBeDefined();
    return found;
  });
  worker.socket.terminate();
  return answer.code ?? answer.type;
}

describe.each(dialects())("on %s", (dialect) => {
  const server = useServer({}, dialect);

  test("a hello", async () => {
    const property = fc.asyncProperty(textsOf(HELLO), async (text) => {
      const worker = new BareWorker(server, {});
      await once(worker.socket, "open");
      expect(await answerTo(worker, text.replace("ID", randomUUID()), "welcome")).toMatch(
        /^(welcome|INVALID|NOT_FOUND|TOO_LARGE)$/,
      );
    });
    await fc.assert(property, round(80));
  });

  test("a report", async () => {
    let count = 0;
    const property = fc.asyncProperty(textsOf(REPORT), async (text) => {
      const handler = `h${count++}`;
      await server.ok(`PUT /jobs/${handler}`, { handler });
      const worker = await BareWorker.connect(server, { handlers: [handler] });
      const id = await runJob(server, handler);
      const [{ taskId }] = await worker.tasks(1);
      expect(await answerTo(worker, text.replaceAll("TASK", taskId), "ack")).toMatch(/^(ack|INVALID|TOO_LARGE)$/);
      await server.ok(`GET /workflow/${id}/logs`);
    });
    await fc.assert(property, round(60));
  });
});
