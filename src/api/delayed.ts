import {
  cancellationSchema,
  delayedRequestSchema,
  delayedStartSchema,
  keyedDelayedRequestSchema,
} from "../model/delayed.ts";
import { label, name, parse } from "../model/fields.ts";
import { bulkReplySchema, pageSchema } from "../model/page.ts";
import { allOf, compare } from "../model/search.ts";
import { DELAYED, type DelayedHead, delayedId } from "../triggers/delayed.ts";
import { bulkOf, forEach } from "./bulk.ts";
import { type Route, found } from "./route.ts";
import { equalTo, pagingFields, searchOf } from "./search-query.ts";
import type { Services } from "./services.ts";

export function delayedRoutes(route: Route, { runtime, store }: Services): void {
  route(
    "PUT /delayed/:key",
    { summary: "Set or move a delayed start", body: delayedRequestSchema, reply: delayedStartSchema },
    ({ owner, params, body }) => {
      const key = parse(name, params.key, "key");
      return runtime.send(DELAYED, delayedId(owner.namespace, key), "set", { owner, key, request: body });
    },
  );
  route(
    "PUT /delayed",
    { summary: "Set or move many", body: bulkOf(keyedDelayedRequestSchema), reply: bulkReplySchema },
    ({ owner, body }) =>
      forEach(
        body.map(({ key }) => key),
        (key, index) =>
          runtime
            .send(DELAYED, delayedId(owner.namespace, key), "set", {
              owner,
              key,
              request: body[index] as (typeof body)[number],
            })
            .then(() => key),
      ),
  );
  route(
    "DELETE /delayed/:key",
    { summary: "Cancel a delayed start, and learn whether its due time came first", reply: cancellationSchema },
    ({ namespace, params }) => runtime.send(DELAYED, delayedId(namespace, params.key), "cancel", undefined),
  );
  route(
    "GET /delayed/:key",
    { summary: "Read a delayed start", reply: delayedStartSchema },
    async ({ namespace, params: { key } }) =>
      (
        found(await store.rows.head("delayed_starts", delayedId(namespace, key)), "Delayed start", key)
          .head as DelayedHead
      ).start,
  );
  route(
    "GET /delayed",
    {
      summary: "List delayed starts, soonest first",
      query: {
        ...pagingFields,
        status: delayedStartSchema.shape.status.optional(),
        key: label.optional().describe("A part of the key"),
      },
      reply: pageSchema(delayedStartSchema),
    },
    async ({ namespace, query }) => {
      const where = allOf(equalTo({ status: query.status }), query.key && compare("key", "CONTAINS", query.key));
      const page = await store.searches.subjects<DelayedHead>("delayed_starts", searchOf(namespace, query, where));
      return { ...page, results: page.results.map(({ start }) => start) };
    },
  );
}
