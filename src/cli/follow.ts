/** Showing a run as it goes: progress on standard error, and its output on standard output. */
import { type Client, type TaskView, everyResult } from "../sdk/index.ts";
import { jsonText } from "./terminal/escapes.ts";
import { fail, note } from "./terminal/output.ts";
import type { Session } from "./terminal/session.ts";
import { durationText, timeText } from "./terminal/times.ts";

/** A worker that polls needs a moment to be seen, so a shorter wait is not worth a sentence. */
const QUIET_MS = 2000;

const isOpen = ({ status }: TaskView): boolean => status === "SCHEDULED" || status === "IN_PROGRESS";

export function taskName({ referenceTaskName, retryCount }: TaskView): string {
  return retryCount > 0 ? `${referenceTaskName} (retry ${retryCount})` : referenceTaskName;
}

export function logLines(task: TaskView, { createdTime, log }: { createdTime: number; log: string }): string[] {
  const lines = log.replace(/\r?\n$/, "").split(/\r?\n/);
  return lines.map((line) => `${timeText(createdTime)}  ${taskName(task)} | ${line}`);
}

function statusLine(task: TaskView): string {
  const { status, endTime, startTime, scheduledTime, reasonForIncompletion: reason } = task;
  const took = endTime && startTime ? ` in ${durationText(endTime - startTime)}` : "";
  const time = timeText(endTime || startTime || scheduledTime);
  return `${time}  ${taskName(task)} ${status}${took}${reason ? `: ${reason}` : ""}`;
}

/** What has been shown of a run's tasks. */
class Progress {
  readonly #client: Client;
  readonly #id: string;
  readonly #shown = new Map<string, { status: string; logs: number }>();
  /** The tasks before this one have all ended, and are not read again. */
  #firstOpen = 0;

  constructor(client: Client, id: string) {
    this.#client = client;
    this.#id = id;
  }

  /** Returns whether there was any news. */
  async show(): Promise<boolean> {
    const tasks = await everyResult(({ start = 0, size }) =>
      this.#client.runs.tasks(this.#id, { start: this.#firstOpen + start, size }),
    );
    let hasNews = false;
    for (const task of tasks) {
      const lines = await this.#news(task);
      hasNews ||= lines.length > 0;
      note(lines);
    }
    const open = tasks.findIndex(isOpen);
    this.#firstOpen += open < 0 ? tasks.length : open;
    return hasNews;
  }

  async #news(task: TaskView): Promise<string[]> {
    const shown = this.#shown.get(task.taskId);
    const hasMoved = shown?.status !== task.status;
    const mayHaveLogged = task.pollCount > 0 && (hasMoved || isOpen(task));
    const logs = mayHaveLogged ? (await this.#client.tasks.logs(task.taskId)).slice(shown?.logs) : [];
    this.#shown.set(task.taskId, { status: task.status, logs: (shown?.logs ?? 0) + logs.length });
    const [moved, logged] = [hasMoved ? [statusLine(task)] : [], logs.flatMap((log) => logLines(task, log))];
    return isOpen(task) ? [...moved, ...logged] : [...logged, ...moved];
  }
}

/** Ends with a non-zero exit unless the run completes. */
export async function follow(session: Session, id: string): Promise<void> {
  await session.client.runs.status(id);
  const client = session.patientClient;
  const progress = new Progress(client, id);
  let quietSince: number | undefined = Date.now();
  let lastStatus = "RUNNING";
  note(`Following run ${id}. Ctrl-C leaves it running.`);

  for await (const { status } of client.runs.watch(id)) {
    if ((await progress.show()) || status !== lastStatus) quietSince = Date.now();
    else if (quietSince !== undefined && Date.now() - quietSince > QUIET_MS) {
      note(`${timeText(Date.now())}  ${(await client.runs.explain(id)).sentence}`);
      quietSince = undefined;
    }
    lastStatus = status;
  }

  const { json = false } = session.options;
  const run = await client.runs.get(id, { includeTasks: json });
  const ending = `Run ${id} ${run.status} in ${durationText(run.endTime - run.startTime)}`;
  if (run.status === "COMPLETED") note(ending);
  else fail([run.reasonForIncompletion ? `${ending}: ${run.reasonForIncompletion}` : ending]);
  if (json || run.status === "COMPLETED") process.stdout.write(jsonText(json ? run : run.output));
}
