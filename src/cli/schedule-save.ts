import { Command, Option } from "commander";
import { DownbeatError } from "../model/errors.ts";
import type { Schedule, ScheduleInput, ScheduleView } from "../sdk/index.ts";
import { readsExpression } from "./next.ts";
import { scheduleFacts } from "./schedule-facts.ts";
import { type StartOptions, startRequest, startsRuns } from "./start.ts";
import { choiceOption } from "./terminal/options.ts";
import { warn } from "./terminal/output.ts";
import { type Session, action } from "./terminal/session.ts";
import { ifStored } from "./terminal/stored.ts";
import { readEndTime, readTime } from "./terminal/times.ts";

const OVERLAP_POLICIES: NonNullable<Schedule["overlapPolicy"]>[] = [
  "ALLOW",
  "SKIP",
  "QUEUE_ONE",
  "QUEUE_ALL",
  "REPLACE",
];

interface SaveOptions
  extends StartOptions, Pick<Schedule, "every" | "syntax" | "clockChange" | "description" | "group"> {
  workflow?: string;
  cron?: string;
  zone?: string;
  from?: string;
  until?: string;
  overlap?: Schedule["overlapPolicy"];
  catchup?: boolean;
  excludeCalendar?: string[];
  paused?: boolean;
}

function given<T extends object>(fields: T): Partial<T> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<T>;
}

/** A new way to fire replaces the old one, along with what qualified it. */
function timing({ cron, every }: SaveOptions): Partial<ScheduleInput> {
  const cleared = { cronExpression: undefined, cronSchedules: [], every: null, offset: null, anchor: null };
  if (cron !== undefined) return { ...cleared, cronExpression: cron };
  return every === undefined ? {} : { ...cleared, syntax: null, clockChange: null, every };
}

/** The times are in the schedule's zone, and "none" opens that end of the window. */
async function windowOf(
  session: Session,
  { from, until, zone }: SaveOptions,
  before: ScheduleView | undefined,
): Promise<Partial<ScheduleInput>> {
  if (from === undefined && until === undefined) return {};
  const zoneId = zone ?? before?.zoneId ?? (await session.client.schedules.status()).defaultZoneId;
  return {
    ...(from && { scheduleStartTime: from === "none" ? undefined : readTime("--from", from, zoneId) }),
    ...(until && { scheduleEndTime: until === "none" ? undefined : readEndTime("--until", until, zoneId) }),
  };
}

async function save(session: Session, name: string, options: SaveOptions): Promise<void> {
  if (Object.keys(options).length === 0) {
    const { applyFiles } = await import("./definitions/applying.ts");
    return applyFiles(session, [name], { only: "schedules" });
  }
  const before = await ifStored(session.client.schedules.get(name));
  const workflow = options.workflow ?? before?.startWorkflowRequest.name;
  if (workflow === undefined || !(before ?? options.cron ?? options.every)) {
    throw new DownbeatError(
      "INVALID",
      `There is no schedule '${name}' yet; a new one needs --workflow, and --cron or --every`,
    );
  }
  const oldStart = before?.startWorkflowRequest;
  // A version, or an inline definition, belongs to the workflow that it was given for.
  const keptStart =
    oldStart?.name === workflow ? oldStart : { ...oldStart, version: undefined, workflowDef: undefined };
  const schedule = await session.client.schedules.save({
    ...before,
    ...timing(options),
    ...(await windowOf(session, options, before)),
    ...given({
      zoneId: options.zone,
      syntax: options.syntax,
      clockChange: options.clockChange,
      overlapPolicy: options.overlap,
      runCatchupScheduleInstances: options.catchup,
      excludeCalendars: options.excludeCalendar,
      description: options.description,
      group: options.group,
      paused: options.paused,
    }),
    name,
    startWorkflowRequest: { ...keptStart, ...given(await startRequest(workflow, options)), name: workflow },
  });
  warn(schedule.warnings);
  session.show(schedule, () => scheduleFacts(schedule));
}

export function scheduleSaveCommand(): Command {
  const command = new Command("save")
    .description("save schedules from a file; or, with options, create one or change those fields of it")
    .argument("<file-or-name>")
    .option("--workflow <name>", "the workflow to start")
    .option("--cron <expression>", 'when to fire, such as "0 9 * * MON-FRI"')
    .addOption(new Option("--every <duration>", "a fixed rate, such as 90s").conflicts("cron"))
    .option("--zone <zone>", "such as Asia/Shanghai; the server's default if left out")
    .option("--from <time>", "no slot before this time in its zone, or none")
    .option("--until <time>", "no slot after this time, or none; a date means all of that day");
  return startsRuns(readsExpression(command))
    .addOption(choiceOption("--overlap <policy>", "for a slot while the last run is live", OVERLAP_POLICIES))
    .option("--catchup", "after an outage, run every missed slot")
    .option("--no-catchup", "after an outage, run only the latest")
    .option(
      "--exclude-calendar <name>",
      "run on none of its days off; may be repeated",
      (name, names: string[] | undefined) => [...(names ?? []), name],
    )
    .option("--description <text>")
    .option("--group <group>", "the group that owns it; for a new one, its workflow's if left out")
    .option("--paused", "save it paused")
    .action(action(save));
}
