import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "../api.ts";
import { type WorkerView, everyResult } from "../sdk.ts";

/** Workers that allow a job's own commands serve this. The model's constant would bring its schemas into the bundle. */
export const COMMAND_HANDLER = "downbeat:command";

export const onlineWorkers = (): Promise<WorkerView[]> => everyResult((paging) => api().workers.list(paging));

export function useWorkersAs<T>(shape: (worker: WorkerView) => T): UseQueryResult<T[]> {
  return useQuery({
    queryKey: ["workers"],
    queryFn: onlineWorkers,
    select: (workers) => workers.map(shape),
    refetchInterval: 2000,
  });
}

/** Those of one group; undefined until they are known. */
export function useWorkersOf(group: string | undefined): WorkerView[] | undefined {
  return useWorkersAs((worker) => worker).data?.filter((worker) => group === undefined || worker.group === group);
}
