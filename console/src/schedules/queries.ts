import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "../api.ts";
import type { ScheduleView } from "../sdk.ts";

export function useEverySchedule(): UseQueryResult<ScheduleView[]> {
  return useQuery({ queryKey: ["every-schedule"], queryFn: () => api().schedules.list(), staleTime: 5000 });
}
