import {
  Activity,
  BookOpen,
  CalendarClock,
  CalendarDays,
  House,
  Layers,
  type LucideIcon,
  Monitor,
  Moon,
  SquareFunction,
  Sun,
  Timer,
  Workflow,
  Zap,
} from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "react-router";
import { Segmented } from "../ui/segmented.tsx";
import { shellWords } from "../words/shell.ts";
import logo from "./logo.svg";
import { language, theme, useWords } from "./preferences.ts";
import { useStore } from "./store.ts";

type Word = Exclude<keyof typeof shellWords.en, "themes">;

const SECTIONS: { heading?: Word; links: [to: string, word: Word, icon: LucideIcon][] }[] = [
  {
    links: [
      ["/", "home", House],
      ["/runs", "runs", Activity],
      ["/queues", "queues", Layers],
    ],
  },
  {
    heading: "definitions",
    links: [
      ["/workflows", "workflows", Workflow],
      ["/task-definitions", "taskDefinitions", SquareFunction],
    ],
  },
  {
    heading: "triggers",
    links: [
      ["/schedules", "schedules", CalendarClock],
      ["/calendars", "calendars", CalendarDays],
      ["/delayed", "delayedStarts", Timer],
      ["/event-handlers", "eventHandlers", Zap],
    ],
  },
];

export function Sidebar({ isRail }: { isRail: boolean }): ReactNode {
  const t = useWords(shellWords);
  const { pathname } = useLocation();
  // The form for a new thing, at /new-thing, belongs to /things.
  const section = pathname.replace(/^\/new-(.*)/, "/$1s").split("/")[1];
  const label = (text: string): ReactNode => <span className={isRail ? "unseen" : "clip"}>{text}</span>;
  return (
    <header className={isRail ? "sidebar rail" : "sidebar"}>
      <div className="brand row">
        <img src={logo} alt="" width={26} height={26} />
        {label("Downbeat")}
      </div>
      <nav className="stack" aria-label={t.navigation}>
        {SECTIONS.map(({ heading, links }) => (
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
        <a className="nav-link" href="/swagger-ui.html" target="_blank" title={isRail ? t.apiReference : undefined}>
          <BookOpen />
          {label(t.apiReference)}
        </a>
        <Segmented
          label={t.language}
          value={useStore(language)}
          onChange={language.set}
          options={[
            { value: "en", label: isRail ? "EN" : "English" },
            { value: "zh", label: isRail ? "中" : "简体中文" },
          ]}
        />
        <Segmented
          label={t.theme}
          value={useStore(theme)}
          onChange={theme.set}
          options={[
            { value: "system", label: t.themes.system, icon: Monitor },
            { value: "light", label: t.themes.light, icon: Sun },
            { value: "dark", label: t.themes.dark, icon: Moon },
          ]}
        />
      </div>
    </header>
  );
}
