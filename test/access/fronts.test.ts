/** The server behind TLS, a proxy, a base path or a portal. */
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Agent, request } from "undici";
import { expect, it, onTestFinished } from "vitest";
import { LOGIN_ON, PASSWORD, useClosedServers } from "../support/access.ts";
import { newFolder } from "../support/folders.ts";
import { lacks } from "../support/missing.ts";
import { useServers } from "../support/server.ts";

const [start, startClosed] = [useServers(), useClosedServers()];
const login = { username: "admin", password: PASSWORD };

it.skipIf(lacks(spawnSync("openssl", ["version"]).status === 0, "openssl"))(
  "serves HTTPS from one file or two",
  async () => {
    const folder = newFolder();
    onTestFinished(() => folder.remove());
    const [tlsCert, tlsKey, both] = ["cert", "key", "both"].map((name) => join(folder.path, name));
    const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
    spawnSync("openssl", [
      "req",
      "-x509",
      "-newkey",
      "rsa:2048",
      "-nodes",
      "-out",
      tlsCert,
      "-keyout",
      tlsKey,
      ...subject,
    ]);
    writeFileSync(both, readFileSync(tlsKey, "utf8") + readFileSync(tlsCert, "utf8"));
    const dispatcher = new Agent({ connect: { ca: readFileSync(tlsCert) } });
    onTestFinished(() => dispatcher.destroy());

    for (const files of [{ tlsCert, tlsKey }, { tlsCert: both }]) {
      const { url } = await start({ ...LOGIN_ON, ...files });
      expect(url).toMatch(/^https:/);
      const { headers } = await request(`${url}/api/login`, {
        method: "POST",
        body: JSON.stringify(login),
        dispatcher,
      });
      expect(headers["set-cookie"]).toMatch(/; Secure$/);
    }
    await expect(start({ tlsCert })).rejects.toThrow("its key there or in --tls-key");
  },
);

it("believes forwarded addresses from a trusted proxy alone", async () => {
  for (const [trustedProxy, address, poll] of [
    [["127.0.0.1"], "10.1.2.3", 204],
    [[], "127.0.0.1", 401],
    [["10.9.9.9"], "127.0.0.1", 401],
  ]) {
    const admin = await startClosed({ trustedProxy });
    const headers = { "x-forwarded-for": "192.0.2.1, 10.1.2.3" };
    await admin.call("PUT /groups/old", { tokenlessFrom: ["10.1.2.3", "127.0.0.1"] }, headers);
    expect((await admin.ok("GET /audit")).results[0].address).toBe(address);
    expect((await admin.as(undefined).call("GET /tasks/poll/a", undefined, headers)).status).toBe(poll);
  }
});

it("serves all under a base path, which a proxy may also cut off", async () => {
  const api = await start({ basePath: "/ops/downbeat/" });
  const { origin, pathname } = new URL(api.url);
  expect(pathname).toBe("/ops/downbeat");
  for (const root of [api.url, origin]) {
    expect(await (await fetch(`${root}/api/metadata/workflow`)).json()).toEqual([]);
    const page = await (await fetch(root)).text();
    expect(page).toContain('<base href="/ops/downbeat/"');
    const script = await fetch(new URL(/src="(.*?)"/.exec(page)[1], `${root}/`));
    expect(script.headers.get("content-type")).toContain("javascript");
    expect((await fetch(`${root}/taskDef`)).url).toBe(`${api.url}/task-definitions`);
    expect(await (await fetch(`${root}/swagger-ui.html`)).text()).toContain("swagger-ui-bundle.js");
    expect((await (await fetch(`${root}/openapi.json`)).json()).servers).toEqual([{ url: "/ops/downbeat" }]);
  }
});

it("lets only the listed portals frame the console", async () => {
  const framed = (url: string) =>
    request(url, { headers: { "sec-fetch-site": "cross-site", "sec-fetch-dest": "iframe" } });
  expect((await framed((await start()).url)).statusCode).toBe(403);
  const { statusCode, headers } = await framed((await start({ frameAncestors: ["https://portal.test"] })).url);
  expect([statusCode, headers["content-security-policy"]]).toEqual([
    200,
    expect.stringMatching(/frame-ancestors https:\/\/portal.test$/),
  ]);
  await expect(start({ frameAncestors: ["https://a.test; script-src *"] })).rejects.toThrow("must be an origin");

  const admin = await startClosed({ frameAncestors: ["https://portal.test"], trustedProxy: ["127.0.0.1"] });
  const reply = await admin.call("POST /login", login, { "x-forwarded-proto": "https" });
  expect(reply.headers.get("set-cookie")).toMatch(/SameSite=None; Partitioned; Secure$/);
});
