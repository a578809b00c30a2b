import { Compass, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useRouteError } from "react-router";
import { Button, LinkButton } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { shellWords } from "../words/shell.ts";
import { useWords } from "./preferences.ts";

export function NotFound(): ReactNode {
  const t = useWords(shellWords);
  return (
    <Page title={t.notFound}>
      <Empty icon={Compass} title={t.notFoundHint}>
        <LinkButton to="/">{t.goHome}</LinkButton>
      </Empty>
    </Page>
  );
}

/** Also what an open tab shows when the server was upgraded and the page's script is gone. */
export function Crashed(): ReactNode {
  const t = useWords(shellWords);
  return (
    <Page title={t.crashed}>
      <Empty icon={TriangleAlert} tone="red" title={String(useRouteError())}>
        <Button onClick={() => location.reload()}>{t.reload}</Button>
      </Empty>
    </Page>
  );
}
