/** Who may attach to a gateway, tried through XXL-JOB's. */
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { runJob } from "../jobs/fleet.ts";
import { member, useClosedServers } from "../support/access.ts";
import { type Api, eventually } from "../support/api.ts";
import { useServers } from "../support/server.ts";
import { StandIn } from "./xxl-job-executor.ts";

const [startOpen, startClosed] = [useServers(), useClosedServers()];
const TOKEN = "SJ_their-old-token";
const refusals = async (api: Api) => (await api.ok("GET /workers/refusals")).results;
const workers = async (api: Api) => (await api.ok("GET /workers")).results;

it("is off until asked for", async () => {
  const server = await startOpen();
  for (const path of ["/xxl-job-admin/api/registry", "/api/registry"])
    expect((await fetch(server.url + path, { method: "POST", body: "{}" })).status).toBe(404);
});

describe("with log-in on", () => {
  it("refuses an executor with the cause, shows that to its group alone, and forgets it once it is in", async () => {
    const admin = await startClosed({ xxlJob: true });
    const [shop, other] = [await member(admin, "shop", "VIEWER"), await member(admin, "other", "VIEWER")];
    const executor = await StandIn.listen(admin, "shop");
    async function expectRefusal(cause: string, viewer: Api): Promise<void> {
      const { code, msg } = await executor.register();
      expect(code).toBe(500);
      const shown = { gateway: "xxl-job", group: executor.app, address: executor.url, cause, message: msg };
      expect(await refusals(viewer)).toContainEqual(expect.objectContaining(shown));
      expect(await refusals(other)).toEqual([]);
    }

    await expectRefusal("GROUP_HAS_NO_TOKEN", shop);
    await admin.ok("PUT /groups/shop", { executorToken: TOKEN });
    await expectRefusal("TOKEN_MISSING", shop);
    executor.token = "default_token";
    await expectRefusal("TOKEN_WRONG", shop);
    Object.assign(executor, { token: TOKEN, app: "shpo" });
    await expectRefusal("UNKNOWN_GROUP", admin);
    Object.assign(executor, { app: "shop", admin: `${admin.url}/xxl-job-admin/nowhere` });
    await expectRefusal("UNKNOWN_NAMESPACE", admin);
    expect([await workers(admin), executor.received]).toEqual([[], []]);

    executor.admin = admin.url;
    expect(await executor.register()).toMatchObject({ code: 200 });
    expect(await refusals(shop)).toEqual([]);
    expect(await workers(shop)).toMatchObject([{ workerId: executor.url }]);
  });

  it("takes a result or a leave only with the group's own token, and sends no task once that has changed", async () => {
    const admin = await startClosed({ xxlJob: true });
    await admin.ok("PUT /groups/shop", { executorToken: TOKEN });
    await admin.ok("PUT /groups/other", { executorToken: "theirs" });
    await admin.ok("PUT /jobs/report", { group: "shop", handler: "report" });
    const executor = await StandIn.attach(admin, "shop", { token: TOKEN });
    const id = await runJob(admin, "report");
    const run = await executor.run();
    expect(executor.received[0].headers["xxl-job-access-token"]).toBe(TOKEN);

    for (const token of [undefined, "theirs"]) {
      executor.token = token;
      expect(await executor.post("callback", [{ logId: run.logId, handleCode: 500 }])).toMatchObject({ code: 500 });
      expect(await executor.register("registryRemove")).toMatchObject({ code: 500 });
    }
    executor.token = TOKEN;
    await executor.finish(run);
    expect((await admin.run(id)).status).toBe("COMPLETED");

    await admin.ok("PUT /groups/shop", { executorToken: "new" });
    await runJob(admin, "report");
    await eventually(async () => expect((await refusals(admin))[0]).toMatchObject({ cause: "TOKEN_WRONG" }));
    expect(executor.calls("run")).toHaveLength(1);
    executor.token = "new";
    await executor.register();
    await executor.run(2);
  });
});

describe("with log-in off", () => {
  it("needs only the group, and gives an executor back the token that it sent", async () => {
    const server = await startOpen({ xxlJob: true });
    const executor = await StandIn.attach(server, "default", { token: "default_token" });
    await eventually(() => expect(executor.received[0].headers["xxl-job-access-token"]).toBe("default_token"));
  });

  it("keeps a group's token until it is removed, and never shows or stores it plain", async () => {
    const server = await startOpen({ xxlJob: true });
    const executor = await StandIn.listen(server, "shop");
    const replies = [
      await server.ok("PUT /groups/shop", { executorToken: ` ${TOKEN}\n` }),
      await server.ok("PUT /groups/shop", { description: "changed" }),
    ];
    expect(replies).toMatchObject([{ hasExecutorToken: true }, { hasExecutorToken: true }]);
    expect(await executor.register()).toMatchObject({ code: 500 });
    expect(await Object.assign(executor, { token: TOKEN }).register()).toMatchObject({ code: 200 });
    const stored = ["", "-wal"].map((suffix) => readFileSync(server.options.db + suffix, "latin1"));
    expect(JSON.stringify([replies, await server.ok("GET /audit"), stored])).not.toContain(TOKEN);

    expect(await server.ok("PUT /groups/shop", { executorToken: "" })).toMatchObject({ hasExecutorToken: false });
    expect(await Object.assign(executor, { token: undefined }).register()).toMatchObject({ code: 200 });
    expect((await server.call("PUT /groups/shop", { executorToken: "口令" })).text).toContain("printable ASCII");
  });

  it("finds a namespace by its name or its id, of which no two are the same", async () => {
    const server = await startOpen({ xxlJob: true });
    await server.ok("PUT /namespaces/staging", { clientId: "dev" });
    const staging = server.as(undefined, "staging");
    await staging.ok("PUT /groups/shop");
    for (const name of ["staging", "dev"])
      await StandIn.attach(server, "shop", { admin: `${server.url}/xxl-job-admin/${name}` });
    await StandIn.attach(server, "default", { admin: `${server.url}/xxl-job-admin/764d604ec6fc45f68cd92514c40e9e1a` });
    expect([(await workers(staging)).length, (await workers(server)).length]).toEqual([2, 1]);

    expect((await server.call("PUT /namespaces/dev")).status).toBe(409);
    expect((await server.call("PUT /namespaces/test", { clientId: "staging" })).status).toBe(409);
  });

  it("calls no executor that the outbound policy denies, and says so", async () => {
    const server = await startOpen({ xxlJob: true, outboundDeny: ["127.0.0.0/8"] });
    await server.ok("PUT /jobs/report", { handler: "report" });
    const executor = await StandIn.attach(server, "default");
    await runJob(server, "report");
    const denial = { cause: "UNREACHABLE", message: expect.stringContaining("--outbound-deny") };
    await eventually(async () => expect(await refusals(server)).toMatchObject([denial]));
    expect(executor.received).toEqual([]);
  });

  it("answers bad input in the protocol's way, with the cause", async () => {
    const server = await startOpen({ xxlJob: true });
    const executor = await StandIn.listen(server, "default");
    const good = { registryGroup: "EXECUTOR", registryKey: "default", registryValue: executor.url };
    for (const [route, body, cause] of [
      ["registry", "{oops", "not JSON"],
      ["registry", { ...good, registryKey: " " }, "registryKey"],
      ["registry", { ...good, registryValue: executor.url.slice(7) }, "executor's URL"],
      ["registry", { ...good, registryValue: `${executor.url}/?x=` }, "executor's URL"],
      ["callback", [{ logId: 1, executeResult: { code: 200 } }], "handleCode"],
    ] as const)
      expect(await executor.post(route, body)).toEqual({ code: 500, msg: expect.stringContaining(cause) });
    expect(await workers(server)).toEqual([]);
  });
});
