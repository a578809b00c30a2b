import { useMutation, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { api, hasStatus } from "../api.ts";
import type { Identity } from "../sdk.ts";
import logo from "../shell/logo.svg";
import { LanguageSwitch, ThemeSwitch } from "../shell/preference-switches.tsx";
import { useWords } from "../shell/preferences.ts";
import { Button } from "../ui/button.tsx";
import { Form, TextField } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";
import { sessionWords } from "../words/session.ts";
import { unlock } from "./lock.ts";
import { isPageData, sessionQuery } from "./session.ts";

/** `before` is who was using the page when the server asked. */
export function LoginPage({ before }: { before?: Identity }): ReactNode {
  const t = useWords(sessionWords);
  const queries = useQueryClient();
  const known = before?.kind === "USER" ? before.name : "";
  const [user, setUser] = useState(known);
  const [password, setPassword] = useState("");

  const { mutate, isPending, error } = useMutation({
    async mutationFn() {
      // The reply's token is dropped: the cookie that comes with it is out of any script's reach.
      await api().account.login(user.trim(), password);
      await queries.cancelQueries();
      await queries.fetchQuery(sessionQuery).catch((failure: unknown) => {
        throw hasStatus(failure, 401) ? new Error(t.cookieRefused) : failure;
      });
      await queries.invalidateQueries({ predicate: isPageData });
    },
    onSuccess: unlock,
    onError: () => setPassword(""),
  });

  useEffect(() => {
    const { title } = document;
    const own = (document.title = `${t.logIn} · Downbeat`);
    return () => {
      if (document.title === own) document.title = title;
    };
  }, [t]);

  const problem = hasStatus(error, 401) ? t.wrongPassword : hasStatus(error, 429) ? t.throttled : error?.message;
  return (
    <main className="login stack">
      <div className="brand row">
        <img src={logo} alt="" width={26} height={26} />
        Downbeat
      </div>
      <Card>
        <h1>{t.logIn}</h1>
        {before && <Notice>{known ? t.sessionEnded : t.nowOn}</Notice>}
        <Form onSubmit={mutate}>
          <TextField
            required
            autoFocus={!known}
            autoComplete="username"
            autoCapitalize="none"
            label={t.user}
            value={user}
            onChange={setUser}
          />
          <TextField
            required
            autoFocus={Boolean(known)}
            type="password"
            autoComplete="current-password"
            label={t.password}
            value={password}
            onChange={setPassword}
          />
          {problem && <Notice tone="red">{problem}</Notice>}
          <Button type="submit" kind="primary" busy={isPending}>
            {t.logIn}
          </Button>
        </Form>
        <p className="muted small">{t.lostPassword}</p>
      </Card>
      <div className="row">
        <LanguageSwitch />
        <ThemeSwitch />
      </div>
    </main>
  );
}
