/** Snail Job's retry scenes. A scene's handler has the scene's name. */
import type { Fields } from "../fields.ts";
import type { Draft, Findings } from "../findings.ts";
import { Name } from "../names.ts";
import { cron } from "../timetables.ts";
import { ROUTINGS, labelsOf, warnOfRest } from "./settings.ts";

const HOURS = Array.from({ length: 12 }, (_, index) => `${index + 1}h`);
/** Past its 26 levels, the wait is an hour. */
export const LADDER = [..."10s 15s 30s 35s 40s 50s 1m 2m 4m 6m 8m 10m 20m 40m".split(" "), ...HOURS, "1h"];

function backoffOf(scene: Fields, retryCount: number, findings: Findings): string[] | Draft | undefined {
  const place = scene.placeOf("triggerInterval");
  const seconds = (): string => {
    scene.required("triggerInterval");
    return `${scene.integer("triggerInterval", 1)}s`;
  };
  scene.required("backOff");
  scene.ignore("triggerInterval");
  return scene.choice<() => string[] | Draft>("backOff", {
    1: () => LADDER.slice(0, Math.max(retryCount, 1)),
    2: () => [seconds()],
    3: () => {
      const { cronExpression, syntax, zoneId } = cron(findings, place, "QUARTZ", scene.required("triggerInterval"));
      return { type: "CRON", cronExpression, syntax, zoneId };
    },
    4: () => {
      findings.warn(
        place,
        "The random wait is up to this many seconds, as Snail Job's form says; its code takes milliseconds",
      );
      return { type: "RANDOM", max: seconds() };
    },
  })?.();
}

export function importScene(scene: Fields, findings: Findings): void {
  const [place, group, handler] = [scene.placeOf(), scene.required("groupName"), scene.required("sceneName")];
  // Snail Job counts the server's calls, of which the first is no retry here.
  const calls = scene.integer("maxRetryCount", 1);
  if (calls === undefined) throw scene.refuse("is required", "maxRetryCount");
  const onComplete = scene.choice("cbStatus", { 0: undefined, 1: { handler: `${handler}:complete` } });
  findings.add("retryScenes", place, {
    name: new Name(place, handler, group),
    group,
    description: scene.text("description"),
    handler,
    backoff: backoffOf(scene, calls - 1, findings),
    retryCount: calls - 1,
    timeoutSeconds: scene.integer("executorTimeout") || undefined,
    routing: scene.choice("routeKey", ROUTINGS),
    labels: labelsOf(scene, findings),
    onComplete,
  });
  findings.note(
    "A scene's first call is made at once, and its calls for one item never overlap. Items are not imported.",
  );
  if (scene.integer("deadlineRequest"))
    findings.note("deadlineRequest is not carried over; Snail Job's client applies it.");
  if (scene.integer("sceneStatus") === 0) {
    findings.warn(scene.placeOf("sceneStatus"), "This was switched off in Snail Job; here a scene always takes items");
  }
  if (onComplete) {
    findings.warn(
      scene.placeOf("cbStatus"),
      `The callback is the handler '${onComplete.handler}', without its own retry rule`,
    );
  }
  scene.ignore("blockStrategy", "cbTriggerType", "cbTriggerInterval", "cbMaxCount");
  warnOfRest(scene, findings);
}
