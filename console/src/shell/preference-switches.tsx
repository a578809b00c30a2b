import { Monitor, Moon, Sun } from "lucide-react";
import type { ReactNode } from "react";
import { Segmented } from "../ui/segmented.tsx";
import { shellWords } from "../words/shell.ts";
import { language, theme, useWords } from "./preferences.ts";
import { useStore } from "./store.ts";

export function LanguageSwitch({ isRail }: { isRail?: boolean }): ReactNode {
  return (
    <Segmented
      label={useWords(shellWords).language}
      value={useStore(language)}
      onChange={language.set}
      options={[
        { value: "en", label: isRail ? "EN" : "English" },
        { value: "zh", label: isRail ? "中" : "简体中文" },
      ]}
    />
  );
}

export function ThemeSwitch(): ReactNode {
  const t = useWords(shellWords);
  return (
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
  );
}
