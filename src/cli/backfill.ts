import { Command } from "commander";
import type { Backfill } from "../sdk/index.ts";
import { type PagingOptions, paged, wholeNumber } from "./terminal/options.ts";
import { counted, fail, note } from "./terminal/output.ts";
import { type Session, action } from "./terminal/session.ts";
import { pageTable } from "./terminal/table.ts";
import { readEndTime, readTime, timeText } from "./terminal/times.ts";

const FOLLOW_OPTION = ["-f, --follow", "show progress until it ends, and fail unless every run completes"] as const;

function progressOf({ id, status, total, succeeded, failed, running }: Backfill): string {
  return `Backfill ${id} ${status}: ${succeeded} of ${total} succeeded, ${failed} failed, ${running} running`;
}

async function follow(session: Session, name: string, backfill: Backfill): Promise<void> {
  let last = backfill;
  let shown = "";
  for await (last of session.patientClient.schedules.backfills.watch(name, backfill.id)) {
    if (last.status === "RUNNING" && progressOf(last) !== shown) note((shown = progressOf(last)));
  }
  await report(session, name, last);
  if (last.status === "CANCELED") fail(["The backfill was cancelled"]);
  else if (last.failed > 0) fail([`${counted(last.failed, "slot")} failed; "downbeat schedule history" lists them`]);
}

async function report(
  session: Session,
  name: string,
  backfill: Backfill,
  options: { follow?: boolean } = {},
): Promise<void> {
  if (options.follow) await follow(session, name, backfill);
  else session.show(backfill, () => progressOf(backfill));
}

interface StartOptions {
  from: string;
  to: string;
  concurrency?: number;
  dryRun?: boolean;
  follow?: boolean;
}

async function start(session: Session, name: string, options: StartOptions): Promise<void> {
  const { schedules } = session.client;
  const { concurrency, dryRun } = options;
  const { zoneId } = await schedules.get(name);
  const [from, to] = [readTime("--from", options.from, zoneId), readEndTime("--to", options.to, zoneId, Date.now())];
  const backfill = await schedules.backfills.start(name, { from, to, concurrency, dryRun });
  if (!dryRun) return report(session, name, backfill, options);

  const { slots = [], total } = backfill;
  session.show(backfill, () => slots.map((slot) => timeText(slot, zoneId)));
  note(
    `Dry run: ${counted(total, "slot")} would run${total > slots.length ? `; these are the first ${slots.length}` : ""}`,
  );
}

async function list(session: Session, name: string, paging: PagingOptions): Promise<void> {
  const { schedules } = session.client;
  const [{ zoneId }, page] = await Promise.all([schedules.get(name), schedules.backfills.list(name, paging)]);
  session.show(page, () =>
    pageTable(page, paging.start, {
      ID: (backfill) => backfill.id,
      STATUS: (backfill) => backfill.status,
      FROM: (backfill) => timeText(backfill.from, zoneId),
      TO: (backfill) => timeText(backfill.to, zoneId),
      SLOTS: (backfill) => backfill.total,
      SUCCEEDED: (backfill) => backfill.succeeded,
      FAILED: (backfill) => backfill.failed,
      RUNNING: (backfill) => backfill.running,
    }),
  );
}

async function get(session: Session, name: string, id: string, options: { follow?: boolean }): Promise<void> {
  await report(session, name, await session.client.schedules.backfills.get(name, id), options);
}

async function cancel(session: Session, name: string, id: string): Promise<void> {
  await report(session, name, await session.client.schedules.backfills.cancel(name, id));
}

export function backfillCommand(): Command {
  const backfill = new Command("backfill").description(
    'run the slots of a range in the past; "backfill NAME" is short for "backfill start NAME"',
  );
  backfill
    .command("start <schedule>", { isDefault: true })
    .description("start a backfill; times are in the schedule's zone")
    .requiredOption("--from <time>", "inclusive")
    .option("--to <time>", "inclusive; a date means all of that day", "now")
    .option("--concurrency <count>", "how many runs at a time; 1 if left out", wholeNumber)
    .option("--dry-run", "list the slots, but start nothing")
    .option(...FOLLOW_OPTION)
    .action(action(start));
  paged(backfill.command("list <schedule>")).description("list a schedule's backfills").action(action(list));
  backfill
    .command("get <schedule> <id>")
    .description("show a backfill's progress")
    .option(...FOLLOW_OPTION)
    .action(action(get));
  backfill.command("cancel <schedule> <id>").description("start no more of its slots").action(action(cancel));
  return backfill;
}
