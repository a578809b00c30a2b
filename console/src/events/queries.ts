import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "../api.ts";
import { type HookView, everyResult } from "../sdk.ts";

export function useHooks(): UseQueryResult<HookView[]> {
  return useQuery({ queryKey: ["hooks"], queryFn: () => everyResult((paging) => api().hooks.list(paging)) });
}
