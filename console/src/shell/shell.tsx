import { type ReactNode, useEffect, useRef } from "react";
import { Outlet, useLocation, useMatches } from "react-router";
import { Confirmations } from "../ui/confirm.tsx";
import { Toasts } from "../ui/toasts.tsx";
import { shellWords } from "../words/shell.ts";
import { useWords } from "./preferences.ts";
import { Sidebar } from "./sidebar.tsx";
import { createStore, useStore } from "./store.ts";

const narrowWindow = matchMedia("(width < 960px)");
const isNarrow = createStore(narrowWindow.matches);
narrowWindow.addEventListener("change", ({ matches }) => isNarrow.set(matches));

export function Shell(): ReactNode {
  const t = useWords(shellWords);
  const main = useRef<HTMLElement>(null);
  const { pathname } = useLocation();
  const needsWidth = useMatches().some(({ handle }) => handle === "wide");

  useEffect(() => {
    main.current?.scrollTo(0, 0);
  }, [pathname]);

  return (
    <div className="shell">
      {/* A link to #content would be resolved against <base>, and so leave the page. */}
      <button type="button" className="button skip-link" onClick={() => main.current?.focus()}>
        {t.skip}
      </button>
      <Sidebar isRail={useStore(isNarrow) || needsWidth} />
      <main ref={main} tabIndex={-1}>
        <Outlet />
      </main>
      <Confirmations />
      <Toasts />
    </div>
  );
}
