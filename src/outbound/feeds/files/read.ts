/** Files as events. One counts as fully written once it has not changed for a while. */
import { basename } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { JsonObject } from "../../../model/json.ts";
import { BATCH_EVENTS, type FeedSettings, type Incoming, type Reading } from "../feed.ts";
import { digest, eventOf } from "../incoming.ts";
import { bounded } from "../waiting.ts";
import { type File, isMissing, scan } from "./scan.ts";

const MIN_PAUSE_MS = 500;
const CLOCKS_APART_MS = 60_000;

type Place = Pick<File, "changedNs" | "path">;

const millisecondsOf = (ns: bigint): number => Number(ns / 1_000_000n);
const compare = (one: Place, other: Place): number =>
  Number(one.changedNs - other.changedNs) || (one.path < other.path ? -1 : one.path > other.path ? 1 : 0);

function payloadOf({ path, size, modifiedNs }: File): JsonObject {
  return { path, name: basename(path), size, modifiedTime: millisecondsOf(modifiedNs) };
}

function eventFrom(file: File): Incoming {
  const id = digest(`${file.path} ${file.size} ${file.modifiedNs}`);
  return eventOf({ id, key: basename(file.path), time: millisecondsOf(file.changedNs) }, payloadOf(file));
}

/**
 * Files are delivered in the order of their last change, so the cursor is just the last one's place. A file has settled
 * if it is no newer than the newest of an earlier scan, which holds even where the file server's clock is not ours.
 */
export async function read(
  { eventDirectory, fileSettleSeconds }: FeedSettings,
  path: string,
  reading: Reading,
): Promise<void> {
  const { signal } = reading;
  const [time = "0", lastPath = ""] = (reading.cursor ?? []) as string[];
  let last: Place = { changedNs: BigInt(time), path: lastPath };
  let scans: { endedAt: number; newestNs: bigint }[] = [];
  for (let isFirst = true; ; isFirst = false) {
    const startedAt = performance.now();
    // A time from the future would carry the cursor past the files that are yet to come.
    const files = (await bounded(scan(eventDirectory, path), signal, Infinity))
      .filter((file) => compare(file, last) > 0 && millisecondsOf(file.changedNs) < Date.now() + CLOCKS_APART_MS)
      .sort(compare);
    if (isFirst) reading.onReady();
    const endedAt = performance.now();
    const old = scans.findLastIndex((earlier) => startedAt - earlier.endedAt >= fileSettleSeconds * 1000);
    const settledNs = scans[old]?.newestNs ?? -1n;
    scans = [...scans.slice(old + 1), { endedAt, newestNs: files.at(-1)?.changedNs ?? -1n }];

    const settled = files.filter(({ changedNs }) => changedNs <= settledNs);
    for (let at = 0; at < settled.length; at += BATCH_EVENTS) {
      const batch = settled.slice(at, at + BATCH_EVENTS);
      last = batch.at(-1) ?? last;
      await reading.deliver(batch.map(eventFrom), [String(last.changedNs), last.path]);
    }
    await setTimeout(Math.max(MIN_PAUSE_MS, (endedAt - startedAt) * 4), undefined, { signal });
  }
}

export async function find(
  { eventDirectory, fileSettleSeconds }: FeedSettings,
  path: string,
): Promise<JsonObject | undefined> {
  const settledAt = Date.now() - fileSettleSeconds * 1000;
  const files = await scan(eventDirectory, path).catch((error: unknown) =>
    isMissing(error) ? [] : Promise.reject(error),
  );
  const found = files.find(({ changedNs }) => millisecondsOf(changedNs) <= settledAt);
  return found && payloadOf(found);
}
