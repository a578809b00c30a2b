/** Who is logged in, and what they may do here. The server decides; this only keeps useless buttons off the page. */
import { type Query, queryOptions } from "@tanstack/react-query";
import { type ReactNode, createContext, use } from "react";
import { api } from "../api.ts";
import { EVERY_GROUP, type Grant, type Group, type Identity, type Namespace, everyResult } from "../sdk.ts";
import { namespace } from "./place.ts";

export interface Session {
  identity: Identity;
  /** Those that the user belongs to. */
  namespaces: Namespace[];
  isMember: boolean;
  /** Those of the page's namespace that the user may see. */
  groups: Group[];
}

export const nameOf = ({ identity }: Session): string => `${identity.kind} ${identity.name}`;

const KEY = "session";

export const isPageData = ({ queryKey }: Query): boolean => queryKey[0] !== KEY;

export const sessionQuery = queryOptions({
  queryKey: [KEY],
  async queryFn({ client, queryKey }): Promise<Session> {
    const identity = await api().account.identity();
    const namespaces = await everyResult((paging) => api().namespaces.list(paging));
    const isMember = namespaces.some(({ name }) => name === namespace);
    const groups = isMember ? await everyResult((paging) => api().groups.list(paging)) : [];
    const session = { identity, namespaces, isMember, groups };

    const before = client.getQueryData<Session>(queryKey);
    if (before && nameOf(before) !== nameOf(session)) client.removeQueries({ predicate: isPageData });
    return session;
  },
});

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  return use(SessionContext) as Session;
}

const ROLES = { operate: ["OPERATOR", "EDITOR"], define: ["EDITOR"], administer: [] };
export type Right = keyof typeof ROLES;

/** The function that it gives says whether the user has a right in a group, or without one in any. */
export function useMay(): (right: Right, group?: string) => boolean {
  const { admin, grants } = useSession().identity;
  const holds = (grant: Grant, roles: string[], group = grant.group): boolean =>
    grant.namespace === namespace && roles.includes(grant.role) && [group, EVERY_GROUP].includes(grant.group);
  return (right, group) => admin || grants.some((grant) => holds(grant, ROLES[right], group));
}

export function Allowed({ to, group, children }: { to: Right; group?: string; children: ReactNode }): ReactNode {
  return useMay()(to, group) && children;
}
