export type Language = "en" | "zh";
export type Dictionary<T> = Record<Language, T>;

/** The English words give the shape, so a missing or extra translation is a type error. */
export function dictionary<T>(en: T, zh: NoInfer<T>): Dictionary<T> {
  return { en, zh };
}

/** "1 task", "1,200 tasks". */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}
