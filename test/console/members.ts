/** A server with log-in on, two namespaces, and users with roles in some of their groups. */
import type { Page } from "playwright-core";
import type { Language } from "../../console/src/words/dictionary.ts";
import { sessionWords } from "../../console/src/words/session.ts";
import { Client } from "../../src/sdk/index.ts";
import type { TestServer } from "../support/server.ts";
import { simple } from "../support/tasks.ts";
import { button, field } from "./editing.ts";

export const PASSWORD = "correct horse";
export const CLOSED = { auth: true, adminPassword: PASSWORD };
/** The call by which the console learns that it must ask for a log-in. */
export const ASKING = /\/api\/me$/;

export async function populate({ url, client }: TestServer) {
  const { token } = await client.account.login("admin", PASSWORD);
  const admin = new Client({ url, token });
  const staging = new Client({ url, token, namespace: "预发" });
  await admin.namespaces.save("预发");
  for (const name of ["billing", "shipping"]) await admin.groups.save(name);
  await admin.workflows.save({ name: "invoice", group: "billing", tasks: [simple("charge")] });
  await admin.workflows.save({ name: "parcel", group: "shipping", tasks: [simple("label")] });
  await staging.workflows.save({ name: "trial", tasks: [simple("try")] });
  const addUser = (name: string, ...grants) => admin.users.save(name, { password: PASSWORD, grants });
  return { admin, staging, addUser };
}

export async function logIn(page: Page, user: string, { password = PASSWORD, language = "en" as Language } = {}) {
  const t = sessionWords[language];
  const form = page.locator(".login");
  await field(form, t.user).fill(user);
  await field(form, t.password).fill(password);
  await button(form, t.logIn).click();
}

export const heading = (page: Page, name: string) => page.getByRole("heading", { level: 1, name, exact: true });
export const menu = (page: Page, label: string, value: string) => button(page, `${label}: ${value}`);
