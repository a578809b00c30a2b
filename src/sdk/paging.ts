import type { Page } from "../model/page.ts";
import type { Paging } from "./inputs.ts";

const PAGE_SIZE = 500;

/** Every result of a paged call: `await everyResult((paging) => client.calendars.list(paging))`. */
export async function everyResult<T>(read: (paging: Paging) => Promise<Page<T>>): Promise<T[]> {
  const all: T[] = [];
  for (;;) {
    const { results } = await read({ start: all.length, size: PAGE_SIZE });
    all.push(...results);
    if (results.length < PAGE_SIZE) return all;
  }
}
