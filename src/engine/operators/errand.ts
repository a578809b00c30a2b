import { effectQueueId } from "../../model/queue.ts";
import { unworkable } from "../flow.ts";
import type { Operator } from "../operator.ts";

/** The one task of an errand: see `errands.ts`. */
export const errand: Operator = {
  queues: true,

  *start(run, task) {
    if (!run.head.asker) throw unworkable("DOWNBEAT_ERRAND is the server's own type");
    run.change(task, { stage: { kind: "queued", queue: effectQueueId(task.taskDefName), since: run.now } });
  },
};
