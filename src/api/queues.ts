/** Queues, and who polls them. */
import { z } from "zod";
import { RUN } from "../engine/decide.ts";
import { integer, label, name } from "../model/fields.ts";
import type { TaskAddress } from "../model/ids.ts";
import { LIMITS } from "../model/limits.ts";
import { type Page, pageSchema } from "../model/page.ts";
import {
  type NodeSighting,
  ONLINE_MS,
  type PollData,
  type WorkerSighting,
  nodeSchema,
  pollDataSchema,
  workerSchema,
} from "../model/presence.ts";
import { effectQueueId, parseQueueId, queueId, queueName } from "../model/queue.ts";
import { taskViewSchema } from "../model/run.ts";
import { allOf, compare } from "../model/search.ts";
import { type Route, many } from "./route.ts";
import { equalTo, pageOf, pagingFields, searchOf } from "./search-query.ts";
import { readFoundTasks } from "./searches.ts";
import type { Services } from "./services.ts";

const sizesSchema = z.record(z.string(), z.int());

/** The last poll of each of a namespace's queues by each worker, oldest first. */
export async function pollsOf(
  { presence }: Services,
  namespace: string,
  since = 0,
): Promise<(PollData & { name: string })[]> {
  return (await presence.pollsSince(since)).flatMap(({ queue: id, workerId, time }) => {
    const queue = parseQueueId(id);
    const poll = {
      name: queueName(queue),
      queueName: queue.type,
      domain: queue.domain || undefined,
      workerId,
      lastPollTime: time,
    };
    return queue.namespace === namespace && time >= since ? poll : [];
  });
}

/** Of the queues that are not empty, by name. */
export async function sizesOf({ store }: Services, namespace: string): Promise<[name: string, size: number][]> {
  return [...(await store.queues.sizes())].flatMap(([id, size]) => {
    const queue = parseQueueId(id);
    return queue.namespace === namespace ? [[queueName(queue), size]] : [];
  });
}

export function queueRoutes(route: Route, services: Services): void {
  const { presence, runtime, store } = services;
  const sizeOf = async (queue: string): Promise<number> => (await store.queues.sizes(queue)).get(queue) ?? 0;
  async function allSizes(namespace: string): Promise<[string, number][]> {
    const polled = (await pollsOf(services, namespace)).map((poll): [string, number] => [poll.name, 0]);
    return [...polled, ...(await sizesOf(services, namespace))];
  }
  async function lastPolls(namespace: string): Promise<PollData[]> {
    return [...new Map((await pollsOf(services, namespace)).map(({ name: key, ...poll }) => [key, poll])).values()];
  }
  function tasksOfType(
    namespace: string,
    taskType: string,
    statuses: string[],
    paging: { start: number; size: number },
  ): Promise<Page<TaskAddress>> {
    return store.searches.tasks(
      searchOf(namespace, paging, allOf(equalTo({ taskType }), compare("status", "IN", ...statuses))),
    );
  }

  route(
    "GET /tasks/queue/size",
    { summary: "Count the tasks in a queue", query: { taskType: name, domain: label.optional() }, reply: z.int() },
    ({ owner, query }) => sizeOf(queueId(owner, query.taskType, query.domain)),
  );
  route(
    "GET /tasks/queue/sizes",
    { summary: "Count the tasks in some queues", query: { taskType: many(name) }, reply: sizesSchema },
    async ({ namespace, query }) => {
      const sizes = new Map(await sizesOf(services, namespace));
      return Object.fromEntries(query.taskType.map((type) => [type, sizes.get(type) ?? 0]));
    },
  );
  route(
    "GET /tasks/queue/all",
    { summary: "Count the tasks in every queue", reply: sizesSchema },
    async ({ namespace }) => Object.fromEntries(await allSizes(namespace)),
  );
  route(
    "GET /tasks/queue/all/verbose",
    {
      summary: "The same, in Conductor's shape of shards",
      reply: z.record(z.string(), z.record(z.string(), sizesSchema)),
    },
    async ({ namespace }) =>
      Object.fromEntries((await allSizes(namespace)).map(([queue, size]) => [queue, { a: { size, uacked: 0 } }])),
  );
  route(
    "GET /tasks/queue/polldata",
    { summary: "Say who last polled a type's queues", query: { taskType: name }, reply: z.array(pollDataSchema) },
    async ({ namespace, query }) => (await lastPolls(namespace)).filter((poll) => poll.queueName === query.taskType),
  );
  route(
    "GET /tasks/queue/polldata/all",
    { summary: "Say who last polled each queue", reply: z.array(pollDataSchema) },
    ({ namespace }) => lastPolls(namespace),
  );
  route(
    "POST /tasks/queue/requeue/:type",
    { summary: "Put tasks that workers hold back on their queue; the reply is how many", reply: "text" },
    async ({ namespace, params }) => {
      const { results } = await tasksOfType(namespace, params.type, ["IN_PROGRESS"], {
        start: 0,
        size: LIMITS.searchHits,
      });
      const requeued = await Promise.all(results.map(({ runId, seq }) => runtime.send(RUN, runId, "requeue", { seq })));
      return String(requeued.filter(Boolean).length);
    },
  );
  route(
    "GET /admin/task/:type",
    {
      summary: "List the open tasks of a type",
      query: { start: pagingFields.start, count: integer(0, LIMITS.pageSize).default(100) },
      reply: z.array(taskViewSchema),
    },
    async ({ namespace, params, query: { start, count: size } }) =>
      (
        await readFoundTasks(
          services,
          namespace,
          await tasksOfType(namespace, params.type, ["SCHEDULED", "IN_PROGRESS"], { start, size }),
        )
      ).results,
  );

  route(
    "GET /workers",
    { summary: "List the workers that are online", query: pagingFields, reply: pageSchema(workerSchema) },
    async ({ namespace, query }) => {
      const workers = new Map<string, WorkerSighting>();
      for (const { workerId, name: queue, lastPollTime } of await pollsOf(
        services,
        namespace,
        runtime.clock.now() - ONLINE_MS,
      )) {
        workers.set(workerId, {
          workerId,
          queues: [...(workers.get(workerId)?.queues ?? []), queue].sort(),
          lastPollTime,
        });
      }
      return pageOf(
        [...workers.values()].sort((a, b) => a.workerId.localeCompare(b.workerId)),
        query,
      );
    },
  );
  route(
    "GET /nodes",
    { summary: "List the nodes that are online", query: pagingFields, reply: pageSchema(nodeSchema) },
    async ({ query }) => {
      // Every node polls for HTTP calls to make.
      const polls = (await presence.pollsSince(runtime.clock.now() - ONLINE_MS)).filter(
        ({ queue }) => queue === effectQueueId("HTTP"),
      );
      const nodes = polls.map(({ workerId, time }): NodeSighting => ({ name: workerId, lastSeenTime: time }));
      return pageOf(
        nodes.sort((a, b) => a.name.localeCompare(b.name)),
        query,
      );
    },
  );
}
