import { Boxes, Check } from "lucide-react";
import type { ReactNode } from "react";
import { Menu } from "../shell/menu.tsx";
import { useWords } from "../shell/preferences.ts";
import { sessionWords } from "../words/session.ts";
import { hrefIn, namespace } from "./place.ts";
import { useSession } from "./session.ts";

/** Leads to the same `page` of another namespace. */
export function NamespaceMenu({ page }: { page: string }): ReactNode {
  const t = useWords(sessionWords);
  const { namespaces } = useSession();
  if (namespaces.length === 0) return null;
  return (
    <Menu label={t.namespace} value={namespace} icon={Boxes}>
      <div className="nav-heading">{t.namespace}</div>
      {namespaces.map(({ name, description }) => (
        <a
          key={name}
          className="nav-link"
          href={hrefIn(name, page)}
          title={description}
          aria-current={name === namespace || undefined}
        >
          <span className="clip grow">{name}</span>
          {name === namespace && <Check />}
        </a>
      ))}
    </Menu>
  );
}
