import type { Dictionary, Language } from "../words/dictionary.ts";
import { type Store, createStore, useStore } from "./store.ts";

function preference<T extends string>(key: string, values: T[], fallback: T, apply: (value: T) => void): Store<T> {
  const store = createStore(values.find((value) => value === localStorage.getItem(key)) ?? fallback);
  store.subscribe(() => {
    localStorage.setItem(key, store.get());
    apply(store.get());
  });
  apply(store.get());
  return store;
}

const LOCALES = { en: "en", zh: "zh-CN" };

export const language = preference<Language>(
  "downbeat.language",
  ["en", "zh"],
  navigator.language.startsWith("zh") ? "zh" : "en",
  (value) => (document.documentElement.lang = LOCALES[value]),
);

export const theme = preference(
  "downbeat.theme",
  ["system", "light", "dark"],
  "system",
  (value) => (document.documentElement.dataset.theme = value),
);

/** For `Intl`. */
export function useLocale(): string {
  return LOCALES[useStore(language)];
}

export function useWords<T>(words: Dictionary<T>): T {
  return words[useStore(language)];
}
