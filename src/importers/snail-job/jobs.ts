/** Snail Job's five types of job. */
import { isJsonObject, toText } from "../../model/json.ts";
import type { Fields } from "../fields.ts";
import type { Draft, Findings } from "../findings.ts";
import { Name } from "../names.ts";
import { ROUTINGS, labelsOf, scheduleOf, warnOfRest } from "./settings.ts";

const BUILT_IN = /^snailJob(?:Http|ShellJob|CMDJob|PowerShellJob)Executor$/;

const inputOf = (params: string | undefined): Draft => ({ input: params ? { params } : undefined });

function shards(job: Fields): Draft {
  const list = job.embedded("argsStr");
  if (!Array.isArray(list)) throw job.refuse("must be a JSON list, with a parameter for each shard", "argsStr");
  return { mode: "SHARD", shards: list.map(toText) };
}

function map(job: Fields, reduce?: string): Draft {
  const settings = job.embedded("argsStr");
  const isWrapped = isJsonObject(settings) && ("argsStr" in settings || "shardNum" in settings);
  const reducers = isWrapped && reduce ? Number(toText(settings.shardNum ?? 1)) : 1;
  return {
    ...inputOf(isWrapped ? toText(settings.argsStr ?? "") : job.text("argsStr")),
    mode: "MAP",
    reduce,
    reducers: reducers > 1 ? reducers : undefined,
  };
}

export function importJob(job: Fields, findings: Findings): Draft {
  const [place, group, handler] = [job.placeOf(), job.required("groupName"), job.required("executorInfo")];
  job.required("taskType");
  const mode = job.choice<() => Draft>("taskType", {
    1: () => ({ ...inputOf(job.text("argsStr")), routing: job.choice("routeKey", ROUTINGS) }),
    2: () => ({ ...inputOf(job.text("argsStr")), mode: "BROADCAST" }),
    3: () => shards(job),
    4: () => map(job),
    5: () => map(job, handler),
  })?.();
  const retryCount = job.integer("maxRetryTimes");
  const retryDelaySeconds = job.integer("retryInterval");
  const timeoutSeconds = job.integer("executorTimeout") || undefined;

  const draft = findings.add("jobs", place, {
    name: new Name(place, job.required("jobName"), group, job.text("id")),
    group,
    description: job.text("description"),
    handler,
    ...mode,
    labels: labelsOf(job, findings),
    timeoutSeconds,
    ...(retryCount ? { retryCount, retryDelaySeconds } : { onWorkerLost: "FAIL" }),
    schedule: scheduleOf(job, "jobStatus", findings),
  });
  findings.note(
    "Each Snail Job executor needs a worker of its group that serves its name; its argument is input.params.",
  );
  if (timeoutSeconds)
    findings.note("A timeout limits each attempt of a task; in Snail Job it limited the whole batch.");
  if (BUILT_IN.test(handler)) {
    findings.warn(
      job.placeOf("executorInfo"),
      `${handler} is part of Snail Job's client; put http or command in its place`,
    );
  }
  if ((job.integer("parallelNum") ?? 1) > 1) {
    findings.warn(job.placeOf("parallelNum"), "parallelNum is not carried over; each worker has its own concurrency");
  }
  job.ignore("argsType", "executorType", "routeKey");
  warnOfRest(job, findings);
  return draft;
}
