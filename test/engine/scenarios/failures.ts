import { child, fork, inline, join, limited, noop, simple, task } from "../../support/tasks.ts";
import type { Scenario } from "../play.ts";

const optional = { optional: true };

/** Checks that each retry of `a` comes after its delay, and not a moment sooner. */
const retriedAfter = (...delays: number[]): string =>
  delays.map((ms) => `fail a \n after ${ms - 1}ms \n queued: \n after 1ms \n queued: a`).join("\n");

export const failures: Scenario[] = [
  {
    name: "a task that nothing defines is retried three times, a minute apart",
    tasks: [task("SIMPLE", "a")],
    script: `
      ${retriedAfter(60_000, 60_000, 60_000)}
      fail a
      tasks: a FAILED, a FAILED, a FAILED, a FAILED
      status: FAILED
      reason: it broke`,
  },
  {
    name: "linear backoff",
    tasks: [limited("a", { retryLogic: "LINEAR_BACKOFF", retryDelaySeconds: 2, backoffScaleFactor: 3 })],
    script: retriedAfter(6000, 12_000, 18_000),
  },
  {
    name: "exponential backoff, with a cap and then jitter",
    tasks: [
      limited("a", {
        retryLogic: "EXPONENTIAL_BACKOFF",
        retryDelaySeconds: 2,
        maxRetryDelaySeconds: 5,
        backoffJitterMs: 100,
      }),
    ],
    script: retriedAfter(2050, 4050, 5050),
  },
  {
    name: "a terminal error is not retried",
    tasks: [task("SIMPLE", "a")],
    script: `
      fail-for-good a
      tasks: a FAILED_WITH_TERMINAL_ERROR
      has: {"status":"FAILED","failedReferenceTaskNames":["a"]}`,
  },
  {
    name: "a silent worker loses its task, and its late result does not count",
    tasks: [limited("a", { responseTimeoutSeconds: 10, retryCount: 0 }, optional), simple("b")],
    script: `
      after 1h
      poll a
      after 9s
      report a {"extendLease":true}
      after 9s
      status a: IN_PROGRESS
      after 1s
      report a {"status":"COMPLETED","outputData":{"late":true}}
      tasks: a COMPLETED_WITH_ERRORS, b SCHEDULED
      output a: {}`,
  },
  {
    name: "leases do not extend timeoutSeconds, whose default policy ignores retries and optional",
    tasks: [limited("a", { responseTimeoutSeconds: 10, timeoutSeconds: 15 }, optional)],
    script: `
      poll a
      after 9s
      report a {"extendLease":true}
      after 6s
      tasks: a TIMED_OUT
      status: TIMED_OUT`,
  },
  {
    name: "the RETRY policy retries, until the total timeout",
    tasks: [
      limited("a", {
        timeoutPolicy: "RETRY",
        pollTimeoutSeconds: 10,
        totalTimeoutSeconds: 25,
        retryDelaySeconds: 0,
        retryCount: 9,
      }),
    ],
    script: `
      after 10s
      tasks: a TIMED_OUT, a SCHEDULED
      after 15s
      tasks: a TIMED_OUT, a TIMED_OUT, a TIMED_OUT
      status: TIMED_OUT
      reason: totalTimeoutSeconds`,
  },
  {
    name: "ALERT_ONLY changes nothing",
    definition: { timeoutSeconds: 1 },
    tasks: [limited("a", { timeoutPolicy: "ALERT_ONLY", pollTimeoutSeconds: 1 })],
    script: `
      after 1d
      complete a
      status: COMPLETED`,
  },
  {
    name: "a workflow's timeout holds while a HUMAN task is open, and counts anew from a resume",
    definition: { timeoutSeconds: 10, timeoutPolicy: "TIME_OUT_WF" },
    tasks: [task("HUMAN", "a")],
    script: `
      after 5s
      pause
      resume
      after 9s
      status: RUNNING
      after 1s
      status: TIMED_OUT`,
  },
  {
    name: "IN_PROGRESS queues the same task again, with its output",
    tasks: [simple("a", {}, { startDelay: 5 })],
    script: `
      queued:
      after 5s
      poll a
      report a {"status":"IN_PROGRESS","callbackAfterSeconds":30,"outputData":{"half":true}}
      after 29s
      queued:
      after 1s
      poll a
      has a: {"pollCount":2,"retryCount":0,"outputData":{"half":true}}`,
  },
  {
    name: "a failed branch cancels the others",
    tasks: [fork("f", [simple("a")], [simple("b")]), join("j", "a", "b")],
    script: `
      fail a
      status: FAILED
      status b: CANCELED
      queued:`,
  },
  {
    name: "an optional failure lets a join complete with errors",
    tasks: [fork("f", [simple("a", {}, optional)], [noop("b")]), join("j", "a", "b")],
    script: `
      fail a
      status j: COMPLETED_WITH_ERRORS
      status: COMPLETED`,
  },
  {
    name: "a permissive failure lets the flow go on, and fails the run at its end",
    tasks: [simple("a", {}, { permissive: true }), simple("b")],
    script: `
      fail a
      complete b
      tasks: a FAILED, b COMPLETED
      status: FAILED`,
  },
  {
    name: "a join waits for all its tasks before a permissive one fails it",
    tasks: [fork("f", [simple("a", {}, { permissive: true })], [simple("b")]), join("j", "a", "b")],
    script: `
      fail a
      status j: IN_PROGRESS
      complete b
      status j: FAILED
      status: FAILED`,
  },
  {
    name: "a script's error fails its task for good",
    tasks: [inline("a", "$.missing.field", {}, { retryCount: 3 })],
    script: `
      tasks: a FAILED_WITH_TERMINAL_ERROR
      reason a: TypeError`,
  },
  {
    name: "a retry of a sub-workflow starts a new child, and a terminated child cancels its task",
    tasks: [child("sub", [simple("a")], {}, { retryCount: 1 })],
    script: `
      fail sub/a
      tasks: sub FAILED, sub IN_PROGRESS
      terminate sub/
      tasks: sub FAILED, sub CANCELED
      status: TERMINATED`,
  },
  {
    name: "a concurrency limit frees its place however the holder ends",
    tasks: [
      fork(
        "f",
        ...["a", "b", "c"].map((ref) => [
          limited(
            ref,
            { concurrentExecLimit: 1, retryCount: 0, responseTimeoutSeconds: 5 },
            { name: "one", ...optional },
          ),
        ]),
      ),
      join("j"),
    ],
    script: `
      queued: a
      fail a
      queued: b
      poll b
      queued:
      after 5s
      queued: c`,
  },
  {
    name: "a rate limit counts from each hand-out",
    tasks: [
      fork(
        "f",
        ...["a", "b", "c"].map((ref) => [
          limited(ref, { rateLimitPerFrequency: 2, rateLimitFrequencyInSeconds: 10 }, { name: "one" }),
        ]),
      ),
      join("j"),
    ],
    script: `
      after 1m
      queued: a, b
      complete a
      complete b
      after 9999ms
      queued:
      after 1ms
      queued: c`,
  },
  {
    name: "an enforced schema fails a task whose output breaks it",
    tasks: [
      limited("a", {
        enforceSchema: true,
        outputSchema: { type: "JSON", data: { properties: { n: { type: "number" } } } },
      }),
    ],
    script: `
      complete a {"n":"one"}
      status a: FAILED_WITH_TERMINAL_ERROR
      reason a: output.n must be number`,
  },
  {
    name: "a retry shows its delay without the jitter, and the last reason only if it is automatic",
    tasks: [limited("a", { retryCount: 1, retryDelaySeconds: 2, backoffJitterMs: 4000 })],
    script: `
      fail a
      has a: {"callbackAfterSeconds":2,"startDelayInSeconds":2,"reasonForIncompletion":"it broke"}
      after 3s
      queued:
      after 1s
      fail a
      retry
      lacks a: reasonForIncompletion`,
  },
  {
    name: "an optional task is listed as failed only if an attempt stays failed",
    tasks: [
      simple("a", {}, { optional: true }),
      limited("b", { retryCount: 1, retryDelaySeconds: 0 }, { optional: true }),
    ],
    script: `
      fail a
      fail b
      fail b
      has: {"status":"COMPLETED","failedReferenceTaskNames":["b"]}`,
  },
];
