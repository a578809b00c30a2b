import type { Owner } from "./owner.ts";

export interface Queue extends Owner {
  type: string;
  /** Empty for the bare queue. */
  domain: string;
}

export function queueId({ namespace, group }: Owner, type: string, domain = ""): string {
  return JSON.stringify([namespace, group, type, domain]);
}

/** Effects wait in queues like any task, but under an owner that no user can be, so only the server polls them. */
export function effectQueueId(type: string): string {
  return queueId({ namespace: "", group: "" }, type);
}

export function parseQueueId(id: string): Queue {
  const [namespace, group, type, domain] = JSON.parse(id) as [string, string, string, string];
  return { namespace, group, type, domain };
}

/** The name by which Conductor's clients know a queue. */
export function queueName({ type, domain }: Pick<Queue, "type" | "domain">): string {
  return domain ? `${domain}:${type}` : type;
}
