import type { Owner } from "./owner.ts";
import type { Labels } from "./worker.ts";

/** Which workers alone may take a queue's tasks. Such a queue is served by connected workers, never by polls. */
export interface Address {
  labels?: Labels;
  session?: string;
}

/** Begins the id of a queue that has an address, so that those can be listed. */
export const ADDRESSED = "@";

export interface Queue extends Owner, Address {
  type: string;
  /** Empty for the bare queue. */
  domain: string;
}

export function queueId({ namespace, group }: Owner, type: string, domain = ""): string {
  return JSON.stringify([namespace, group, type, domain]);
}

export function addressedQueueId({ namespace, group }: Owner, type: string, address: Address): string {
  return ADDRESSED + JSON.stringify([namespace, group, type, address]);
}

/** Effects wait in queues like any task, but under an owner that no user can be, so only the server polls them. */
export function effectQueueId(type: string): string {
  return queueId({ namespace: "", group: "" }, type);
}

export function parseQueueId(id: string): Queue {
  const [namespace, group, type, last] = JSON.parse(id.slice(id.indexOf("["))) as [
    string,
    string,
    string,
    string | Address,
  ];
  return typeof last === "string"
    ? { namespace, group, type, domain: last }
    : { namespace, group, type, domain: "", ...last };
}

/** The name by which Conductor's clients know a queue. */
export function queueName({ type, domain }: Pick<Queue, "type" | "domain">): string {
  return domain ? `${domain}:${type}` : type;
}
