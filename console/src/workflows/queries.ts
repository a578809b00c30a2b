import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "../api.ts";
import type { TaskDef, WorkflowDef, WorkflowVersion } from "../sdk.ts";

/** The latest version, unless one is named. */
export function useWorkflow(name: string, version?: number): UseQueryResult<WorkflowDef> {
  return useQuery({ queryKey: ["workflow", name, version], queryFn: () => api().workflows.get(name, version) });
}

/** Oldest first. */
export function useVersions(name: string): UseQueryResult<WorkflowVersion[]> {
  return useQuery({ queryKey: ["workflow-versions", name], queryFn: () => api().workflows.versions(name) });
}

export function useWorkflowNames(): string[] {
  return useQuery({ queryKey: ["workflow-names"], queryFn: () => api().workflows.names() }).data ?? [];
}

/** The latest version of each. */
export function useWorkflows(): UseQueryResult<WorkflowDef[]> {
  return useQuery({ queryKey: ["workflows"], queryFn: () => api().workflows.list() });
}

export function useTaskDefs(): UseQueryResult<TaskDef[]> {
  return useQuery({ queryKey: ["task-definitions"], queryFn: () => api().taskDefs.list() });
}
