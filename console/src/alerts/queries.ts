import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "../api.ts";
import { type RecipientView, everyResult } from "../sdk.ts";

export const REFRESH_MS = 5000;

export function useRecipients(): UseQueryResult<RecipientView[]> {
  return useQuery({
    queryKey: ["alert-recipients"],
    queryFn: () => everyResult((paging) => api().alerts.recipients.list(paging)),
    refetchInterval: REFRESH_MS,
  });
}
