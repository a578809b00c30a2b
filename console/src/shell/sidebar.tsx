import {
  Activity,
  Bell,
  BookOpen,
  BriefcaseBusiness,
  CalendarClock,
  CalendarDays,
  House,
  Inbox,
  KeyRound,
  Layers,
  LockKeyhole,
  type LucideIcon,
  MailX,
  Repeat2,
  ScrollText,
  Server,
  SquareFunction,
  Timer,
  UserRound,
  Users,
  Workflow,
  Zap,
} from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "react-router";
import { AccountMenu } from "../session/account-menu.tsx";
import { NamespaceMenu } from "../session/namespace-menu.tsx";
import { basePath } from "../session/place.ts";
import { useSession } from "../session/session.ts";
import { shellWords } from "../words/shell.ts";
import logo from "./logo.svg";
import { LanguageSwitch, ThemeSwitch } from "./preference-switches.tsx";
import { useWords } from "./preferences.ts";

type Word = Exclude<keyof typeof shellWords.en, "themes">;

const SECTIONS: { heading?: Word; isForAdmins?: boolean; links: [to: string, word: Word, icon: LucideIcon][] }[] = [
  {
    links: [
      ["/", "home", House],
      ["/runs", "runs", Activity],
      ["/queues", "queues", Layers],
      ["/workers", "workers", Server],
      ["/dead-letters", "deadLetters", MailX],
      ["/alerts", "alerts", Bell],
    ],
  },
  {
    heading: "definitions",
    links: [
      ["/jobs", "jobs", BriefcaseBusiness],
      ["/workflows", "workflows", Workflow],
      ["/retry-scenes", "retryScenes", Repeat2],
      ["/task-definitions", "taskDefinitions", SquareFunction],
      ["/secrets", "secrets", LockKeyhole],
    ],
  },
  {
    heading: "triggers",
    links: [
      ["/schedules", "schedules", CalendarClock],
      ["/calendars", "calendars", CalendarDays],
      ["/delayed", "delayedStarts", Timer],
      ["/event-handlers", "eventHandlers", Zap],
      ["/events", "events", Inbox],
    ],
  },
  {
    heading: "administration",
    isForAdmins: true,
    links: [
      ["/groups", "groups", Users],
      ["/users", "users", UserRound],
      ["/tokens", "tokens", KeyRound],
      ["/audit", "audit", ScrollText],
    ],
  },
];

export function Sidebar({ isRail }: { isRail: boolean }): ReactNode {
  const t = useWords(shellWords);
  const { admin } = useSession().identity;
  const { pathname } = useLocation();
  // The form for a new thing, at /new-thing, belongs to /things, and so does their map.
  const section = pathname.replace(/^\/(?:new-(.*)|([^/]*)-map$)/, "/$1$2s").split("/")[1];
  const label = (text: string): ReactNode => <span className={isRail ? "unseen" : "clip"}>{text}</span>;
  return (
    <header className={isRail ? "sidebar rail" : "sidebar"}>
      <div className="brand row">
        <img src={logo} alt="" width={26} height={26} />
        {label("Downbeat")}
      </div>
      <div className="stack tight">
        <NamespaceMenu page={`/${section}`} />
        <AccountMenu />
      </div>
      <nav className="stack" aria-label={t.navigation}>
        {SECTIONS.filter(({ isForAdmins }) => admin || !isForAdmins).map(({ heading, links }) => (
          <div key={heading ?? ""}>
            {heading && !isRail && <div className="nav-heading">{t[heading]}</div>}
            {links.map(([to, word, Icon]) => (
              <Link
                key={to}
                to={to}
                aria-current={to === `/${section}` ? "page" : undefined}
                className="nav-link"
                title={isRail ? t[word] : undefined}
              >
                <Icon />
                {label(t[word])}
              </Link>
            ))}
          </div>
        ))}
      </nav>
      <div className="stack tight">
        <a
          className="nav-link"
          href={`${basePath}/swagger-ui.html`}
          target="_blank"
          title={isRail ? t.apiReference : undefined}
        >
          <BookOpen />
          {label(t.apiReference)}
        </a>
        <LanguageSwitch isRail={isRail} />
        <ThemeSwitch />
      </div>
    </header>
  );
}
