import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "../api.ts";
import { type RetrySceneView, everyResult } from "../sdk.ts";

export const REFRESH_MS = 2000;

export const allScenes = (): Promise<RetrySceneView[]> => everyResult((paging) => api().retryScenes.list(paging));

export function useScenes(): UseQueryResult<RetrySceneView[]> {
  return useQuery({ queryKey: ["retry-scenes"], queryFn: allScenes });
}
