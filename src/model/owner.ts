/** Where a thing belongs: a group (a service) inside a namespace (an environment). */
export interface Owner {
  namespace: string;
  group: string;
}

export const DEFAULT_OWNER: Owner = { namespace: "default", group: "default" };
