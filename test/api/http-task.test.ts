import { expect, it, vi } from "vitest";
import { eventually } from "../support/api.ts";
import { freePort } from "../support/ports.ts";
import { useServer } from "../support/server.ts";
import { startStub } from "../support/stub.ts";
import { http } from "../support/tasks.ts";

vi.stubEnv("CONDUCTOR_SECRET_TOKEN", "s3cret");
const api = useServer();
const called = async (...task: Parameters<typeof http>) =>
  (await api.ended(await api.start([http(...task)]))).tasks.at(-1);

it("sends its URI as written, and encodes only what cannot be sent", async () => {
  const { url, received } = await startStub(() => ({}));
  await called("a", `${url}/a/../b%2Fc//d?q=%E4%B8%AD+1&f={'x'|y}&city=广 州#part`);
  expect(received[0]!.url).toBe("/a/../b%2Fc//d?q=%E4%B8%AD+1&f={'x'|y}&city=%E5%B9%BF%20%E5%B7%9E");
});

it("sends JSON and headers, and gives the reply in Conductor's shape", async () => {
  const { url, received } = await startStub((_, response) =>
    response.writeHead(201, { "X-Tag": ["a", "b"] }).end('{"id":1873456789012345677}'),
  );
  const task = await called("a", url, {
    method: "post",
    body: { city: "广州" },
    headers: { "X-Count": 2, "X-None": null },
  });
  expect(received).toMatchObject([
    {
      method: "POST",
      body: '{"city":"广州"}',
      headers: { "content-type": "application/json", "x-count": "2", "downbeat-task-id": task.taskId },
    },
  ]);
  expect(received[0]!.headers).not.toHaveProperty("x-none");
  expect(task.outputData.response).toMatchObject({
    statusCode: 201,
    reasonPhrase: "Created",
    headers: { "X-Tag": ["a", "b"] },
  });
  expect(String(task.outputData.response.body.id)).toBe("1873456789012345677");
});

it("keeps the status and body of a failed call, and retries it", async () => {
  const { url, received } = await startStub((_, response) => response.writeHead(503).end("busy"));
  const task = await called("a", url, {}, { retryCount: 1 });
  expect(task).toMatchObject({
    status: "FAILED",
    retryCount: 1,
    outputData: { response: { statusCode: 503, body: "busy" } },
  });
  expect(received.length).toBe(2);
});

it("follows a redirect, without its credentials to another origin", async () => {
  const target = await startStub(() => "there");
  const { url } = await startStub((_, response) => response.writeHead(302, { location: `${target.url}/new` }).end());
  const task = await called("a", url, { headers: { Authorization: "Bearer x" } });
  expect([task.outputData.response.body, target.received[0]!.headers.authorization]).toEqual(["there", undefined]);
});

it("fills in a secret for the call alone", async () => {
  const { url, received } = await startStub(() => ({}));
  const id = await api.start([http("a", url, { headers: { Authorization: "Bearer ${workflow.secrets.TOKEN}" } })]);
  expect(JSON.stringify(await api.ended(id))).not.toContain("s3cret");
  expect(received[0]!.headers.authorization).toBe("Bearer s3cret");
});

it("says why a call came to nothing", async () => {
  const silent = await startStub(() => undefined);
  const huge = await startStub((_, response) => response.end(Buffer.alloc(9 * 2 ** 20)));
  const reason = async (uri: string, request = {}) => (await called("a", uri, request)).reasonForIncompletion;
  expect(await reason(silent.url, { readTimeOut: 50 })).toContain("readTimeOut");
  expect(await reason(huge.url)).toContain("limit of 8 MB");
  expect(await reason(`http://127.0.0.1:${await freePort()}`)).toContain("ECONNREFUSED");
  expect(await reason("ftp://127.0.0.1/")).toContain("http://");
  expect(await reason(huge.url, { headers: { "X-Note": "a\r\nX-More: b" } })).toContain("X-Note");
  expect(huge.received.length).toBe(1);
});

it("stays open for an update with asyncComplete", async () => {
  const { url, received } = await startStub(() => ({}));
  const id = await api.start([http("a", url, {}, { asyncComplete: true })]);
  await eventually(async () =>
    expect((await api.run(id)).tasks[0]).toMatchObject({
      status: "IN_PROGRESS",
      outputData: { response: { statusCode: 200 } },
    }),
  );
  expect((await api.ok(`POST /tasks/${id}/a/COMPLETED/sync`, {})).status).toBe("COMPLETED");
  expect(received.length).toBe(1);
});

it("hangs up when its run is terminated", async () => {
  let hasHungUp = false;
  const { url, received } = await startStub((_, response) => response.on("close", () => (hasHungUp = true)));
  const id = await api.start([http("a", url, { readTimeOut: 600_000 })]);
  await eventually(() => expect(received.length).toBe(1));
  await api.ok(`DELETE /workflow/${id}`);
  await eventually(() => expect(hasHungUp).toBe(true));
});
