import { useEffect, useEffectEvent, useRef } from "react";
import { useBlocker, useNavigate } from "react-router";
import { useWords } from "../shell/preferences.ts";
import { confirm } from "../ui/confirm.tsx";
import { draftWords } from "../words/drafts.ts";

/** Asks before changes are left behind. The function that it returns leaves without asking, for after a save. */
export function useLeaving(isChanged: boolean): (to: string) => unknown {
  const t = useWords(draftWords);
  const navigate = useNavigate();
  const isDone = useRef(false);
  const blocker = useBlocker(
    ({ currentLocation, nextLocation }) =>
      isChanged && !isDone.current && currentLocation.pathname !== nextLocation.pathname,
  );

  const ask = useEffectEvent(async () => {
    if (await confirm({ title: t.leaveTitle, body: t.leaveBody, verb: t.discard })) blocker.proceed?.();
    else blocker.reset?.();
  });
  useEffect(() => {
    if (blocker.state === "blocked") void ask();
  }, [blocker.state]);

  useEffect(() => {
    if (!isChanged) return undefined;
    const hold = (event: Event): void => event.preventDefault();
    addEventListener("beforeunload", hold);
    return () => removeEventListener("beforeunload", hold);
  }, [isChanged]);

  return (to) => {
    isDone.current = true;
    return navigate(to);
  };
}
