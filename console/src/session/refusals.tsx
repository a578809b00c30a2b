/** What stands in for a page that is not for this user. */
import { Boxes, Lock } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { Outlet, useLocation } from "react-router";
import { DEFAULT_OWNER } from "../sdk.ts";
import { useWords } from "../shell/preferences.ts";
import { LinkButton } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { sessionWords } from "../words/session.ts";
import { shellWords } from "../words/shell.ts";
import { hrefIn, namespace } from "./place.ts";
import { useSession } from "./session.ts";

export function MembersOnly(): ReactNode {
  const t = useWords(sessionWords);
  const { isMember, identity, namespaces } = useSession();
  const home = namespaces.length > 0 && identity.namespace;
  // The bare address is the way in for everyone. Any other means one namespace, and must not show a namesake.
  const isEntry = useLocation().pathname === "/" && namespace === DEFAULT_OWNER.namespace;
  const goesTo = !isMember && isEntry && home;

  useEffect(() => {
    if (goesTo) location.replace(hrefIn(goesTo));
  }, [goesTo]);

  if (isMember) return <Outlet />;
  if (goesTo) return null;
  return (
    <Page title={t.noAccess}>
      <Empty icon={Boxes} title={home ? t.notMember(namespace) : t.noGrants} hint={t.askAdmin}>
        {home && (
          <a className="button" href={hrefIn(home)}>
            {t.goTo(home)}
          </a>
        )}
      </Empty>
    </Page>
  );
}

export function AdminsOnly(): ReactNode {
  const t = useWords(sessionWords);
  const { goHome } = useWords(shellWords);
  if (useSession().identity.admin) return <Outlet />;
  return (
    <Page title={t.noAccess}>
      <Empty icon={Lock} title={t.adminsOnly}>
        <LinkButton to="/">{goHome}</LinkButton>
      </Empty>
    </Page>
  );
}
