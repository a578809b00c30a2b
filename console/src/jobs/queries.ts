import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "../api.ts";
import { type JobView, everyResult } from "../sdk.ts";

export const allJobs = (): Promise<JobView[]> => everyResult((paging) => api().jobs.list(paging));

export function useJobs(refetchInterval?: number): UseQueryResult<JobView[]> {
  return useQuery({ queryKey: ["jobs"], queryFn: allJobs, refetchInterval });
}

export function useJobNames(): string[] {
  return useJobs().data?.map(({ name }) => name) ?? [];
}
