/** Servers with log-in on, and callers of each kind. */
import type { ServerOptions } from "../../src/server.ts";
import type { Api } from "./api.ts";
import type { Dialect } from "./databases.ts";
import { type TestServer, useServers } from "./server.ts";

export const PASSWORD = "correct horse 电池";
export const LOGIN_ON = { auth: true, adminPassword: PASSWORD };

export async function logIn(server: Api, username = "admin", password = PASSWORD): Promise<Api> {
  return server.as((await server.as(undefined).ok("POST /login", { username, password })).token);
}

/** Like `useServers`, with log-in on and the server's own calls made as the admin. */
export function useClosedServers(dialect?: Dialect): (options?: ServerOptions) => Promise<TestServer> {
  const start = useServers(dialect);
  return async (options) => {
    const server = await start({ ...LOGIN_ON, ...options });
    return Object.assign(server, { token: (await logIn(server)).token });
  };
}

/** A caller with a token for a group, which is created if need be. */
export async function member(admin: Api, group: string, role = "EDITOR"): Promise<Api> {
  if ((await admin.call(`GET /groups/${group}`)).status === 404) await admin.ok(`PUT /groups/${group}`);
  return admin.as((await admin.ok(`PUT /tokens/${group}-${role}`, { group, role })).token);
}

export async function user(admin: Api, name: string, ...grants: object[]): Promise<Api> {
  await admin.ok(`PUT /users/${name}`, { password: PASSWORD, grants });
  return logIn(admin, name);
}
