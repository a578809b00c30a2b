import "./session.css";

import { focusManager, useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { useStore } from "../shell/store.ts";
import { Loaded } from "../ui/states.tsx";
import { locked } from "./lock.ts";
import { LoginPage } from "./login-page.tsx";
import { SessionContext, nameOf, sessionQuery } from "./session.ts";

/** Shows the log-in page when the server asks for it. What was open waits behind it, so no draft is lost. */
export function Gate({ children }: { children: ReactNode }): ReactNode {
  const isLocked = useStore(locked);
  const query = useQuery(sessionQuery);
  const session = query.data;

  // Pages out of focus do not poll.
  useEffect(() => focusManager.setFocused(isLocked ? false : undefined), [isLocked]);

  return (
    <>
      {session && (
        <div key={nameOf(session)} className={isLocked ? "behind-login" : undefined} inert={isLocked}>
          <SessionContext value={session}>{children}</SessionContext>
        </div>
      )}
      {isLocked ? <LoginPage before={session?.identity} /> : !session && <Loaded query={query}>{() => null}</Loaded>}
    </>
  );
}
