import { useNavigate, useSearchParams } from "react-router";

type Changes = Record<string, string | number | undefined>;

/** Changes several parameters of the address at once. An empty value removes its parameter. */
export function useSetParams(): (changes: Changes) => void {
  const navigate = useNavigate();
  return (changes) => {
    const params = new URLSearchParams(location.search);
    for (const [key, value] of Object.entries(changes)) {
      if (value === undefined || value === "") params.delete(key);
      else params.set(key, String(value));
    }
    void navigate({ search: params.toString() }, { replace: true, flushSync: true });
  };
}

/** State kept in the address, so that it survives a reload and can be sent to someone. */
export function useParam(key: string, fallback = ""): [value: string, set: (value: string) => void] {
  const [params] = useSearchParams();
  const setParams = useSetParams();
  return [params.get(key) ?? fallback, (value) => setParams({ [key]: value === fallback ? undefined : value })];
}

/** A parameter that narrows a list, so that changing it goes back to the first page. */
export function useFilter(key: string): [value: string, set: (value: string) => void] {
  const setParams = useSetParams();
  return [useParam(key)[0], (value) => setParams({ [key]: value, page: undefined })];
}

export interface Paging {
  start: number;
  size: number;
  /** Counted from 1. */
  page: number;
  goTo: (page: number) => void;
}

export function usePaging(size = 25, key = "page"): Paging {
  const [text, set] = useParam(key, "1");
  const page = /^[1-9]\d{0,6}$/.test(text) ? Number(text) : 1;
  return { start: (page - 1) * size, size, page, goTo: (next) => set(String(next)) };
}
