import { describe, expect, test } from "vitest";
import { useClosedServers } from "../../support/access.ts";
import { eventually } from "../../support/api.ts";
import { freePort } from "../../support/ports.ts";
import { useServers } from "../../support/server.ts";
import { StandIn, attach, begin, logOf } from "./stand-in.ts";

const [newServer, newClosedServer] = [useServers(), useClosedServers()];
const refusalsOf = async (server) => (await server.ok("GET /workers/refusals")).results;
const URIS = [
  "/beat",
  "/sync/version",
  "/register/job/executors",
  "/report/dispatch/result",
  "/report/retry/dispatch/result",
  "/report/retry/callback/result",
  "/batch/report",
  "/batch/report/job/map/task/v1",
  "/batch/server/report/log",
];

describe.each(["grpc", "netty"])("over %s", (snailJobTransport) => {
  test("every call needs the group's token, and a refusal is shown with its cause", async () => {
    const server = await newClosedServer({ snailJob: await freePort(), snailJobTransport });
    await server.ok("PUT /groups/shop", { executorToken: "SJ_shop" });
    const cases = {
      TOKEN_WRONG: { "group-name": "shop" },
      TOKEN_MISSING: { "group-name": "shop", token: undefined },
      GROUP_HAS_NO_TOKEN: {},
      UNKNOWN_GROUP: { "group-name": "shopp" },
      UNKNOWN_NAMESPACE: { namespace: "prod" },
    };
    for (const [cause, headers] of Object.entries(cases)) {
      const executor = await new StandIn(server, headers).listen();
      const { message } = await executor.send("/beat");
      expect(await refusalsOf(server)).toContainEqual(
        expect.objectContaining({ address: executor.address, cause, message }),
      );
      for (const uri of cause === "TOKEN_WRONG" ? URIS : [])
        expect(await executor.send(uri, []), uri).toMatchObject({ isOk: false, message });
    }
    expect((await server.ok("GET /workers")).results).toEqual([]);

    const namespace = "764d604ec6fc45f68cd92514c40e9e1a";
    const executor = await attach(server, { "group-name": "shop", token: "SJ_shop", namespace });
    await begin(server, "greet", { group: "shop" });
    await eventually(() => expect(executor.calls).toMatchObject([{ argument: { namespaceId: namespace } }]));
    expect(new Headers(executor.calls[0].headers).get("SJ-TOKEN")).toBe("SJ_shop");
  });

  test.each(["127.0.0.1", "localhost"])("an executor at %s, which the policy denies, is never called", async (host) => {
    const server = await newServer({
      snailJob: await freePort(),
      snailJobTransport,
      outboundDeny: ["127.0.0.0/8", "::1"],
    });
    const executor = await attach(server, { "host-ip": host });
    const id = await begin(server, "greet");
    await eventually(async () => {
      expect(await refusalsOf(server)).toMatchObject([
        { cause: "UNREACHABLE", message: expect.stringContaining("--outbound-deny") },
      ]);
      expect((await server.run(id)).tasks).toMatchObject([{ status: "SCHEDULED" }]);
    });
    expect(executor.calls).toEqual([]);
  });

  test("a bad call is answered with its cause", async () => {
    const server = await newServer({ snailJob: await freePort(), snailJobTransport });
    const executor = await attach(server);
    const causeOf = async (uri, argument?) => (await executor.send(uri, argument)).message;
    expect(await causeOf("/api/job/triggerJob")).toBe("Downbeat does not serve '/api/job/triggerJob'");
    expect(await causeOf("/report/dispatch/result", { taskId: "x" })).toContain("taskId: must be a whole number");
    expect(await causeOf("/register/job/executors", [{ executorInfo: "downbeat:command" }])).toContain(
      "must not begin",
    );
    for (const taskId of [0, "9999999999999999999"]) await executor.finish({ taskId, taskBatchId: 7 });
    executor.headers["host-ip"] = "127.0.0.1/path";
    expect(await causeOf("/beat")).toContain(`["host-ip"]: must be an address or a host's name`);
  });
});

test("no executor speaks for a task that another holds", async () => {
  const server = await newServer({ snailJob: await freePort() });
  await server.ok("PUT /groups/other");
  const holder = await attach(server);
  const id = await begin(server, "greet", {}, { wfContext: {} });
  const job = await holder.next();
  const namesake = Object.assign(new StandIn(server, { "group-name": "other" }), { port: holder.port });
  for (const stranger of [await attach(server), namesake]) {
    await stranger.log(job, { message: "forged" });
    await stranger.finish(job, "forged", { wfContext: '{"forged":true}' });
  }
  await holder.finish(job, "own");
  const { output, variables } = await server.ended(id);
  expect([output, variables]).toEqual([{ result: "own" }, {}]);
  expect(await logOf(server, id)).not.toContain("forged");
});

test("a page in a browser cannot call the Netty port", async () => {
  const server = await newServer({ snailJob: await freePort(), snailJobTransport: "netty" });
  const page = await new StandIn(server, { origin: "http://pages.example" }).listen();
  await expect(page.send("/beat")).rejects.toThrow("HTTP 403");
});

test("a port that is taken stops the start", async () => {
  const { options } = await newServer({ snailJob: await freePort(), snailJobTransport: "netty" });
  await expect(newServer({ snailJob: options.snailJob, snailJobTransport: "netty" })).rejects.toThrow(
    `--snail-job cannot listen on port ${options.snailJob}`,
  );
});
