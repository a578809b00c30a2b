/** Definitions of every kind, saved in one step. */
import type { Rights } from "../access/rights.ts";
import { type Difference, type Edit, isUnchanged } from "../engine/catalog.ts";
import { type Deciding, need } from "../engine/needs.ts";
import type { Step } from "../engine/step.ts";
import { drive } from "../model/answer.ts";
import {
  type AppliedChange,
  type ApplyKind,
  type ApplyReply,
  applyReplySchema,
  applyRequestSchema,
} from "../model/apply.ts";
import { calendarRequestSchema } from "../model/calendar.ts";
import { type Problem, invalid, within } from "../model/errors.ts";
import { eventHandlerSchema } from "../model/event-handler.ts";
import { name as nameSchema, parse } from "../model/fields.ts";
import type { JsonObject } from "../model/json.ts";
import type { Shareable } from "../model/owner.ts";
import { taskDefSchema } from "../model/task-def.ts";
import { workflowDefSchema } from "../model/workflow-def.ts";
import { calendarFrom } from "../triggers/calendars.ts";
import { type Saved, save } from "../triggers/schedules/editing.ts";
import { scheduleId } from "../triggers/schedules/subject.ts";
import { missingWorkflow, warningsOf } from "../triggers/schedules/view.ts";
import { checkEach, checkEventHandler, checkTaskDef, edit } from "./definitions.ts";
import type { Route } from "./route.ts";
import { placer } from "./schedules.ts";
import type { Services } from "./services.ts";

const STORED_AS = {
  taskDefs: "task",
  workflows: "workflow",
  eventHandlers: "eventHandler",
  calendars: "calendar",
} as const;

interface Named {
  name: string;
  version?: number;
}

function readEach<T extends Named>(kind: ApplyKind, bodies: readonly JsonObject[], read: (body: JsonObject) => T): T[] {
  const seen = new Set<string>();
  return bodies.map((body, index) => {
    try {
      const item = read(body);
      const key = `${item.version} ${item.name}`;
      if (seen.has(key)) throw invalid([{ path: "name", message: `'${item.name}' is defined twice` }]);
      seen.add(key);
      return item;
    } catch (error) {
      throw within(`${kind}[${index}]`, error);
    }
  });
}

interface Items {
  schedules: (Named & { body: JsonObject })[];
  workflows: (Named & Shareable)[];
}

/**
 * A schedule that fires meanwhile makes the whole step stale. So the step reads them all at once, waits for little
 * else, and takes in only those that it changes.
 */
function* saveSchedules({ schedules }: Services, step: Step, rights: Rights, items: Items): Deciding<Saved[]> {
  const ids = items.schedules.map(({ name }) => scheduleId(rights.namespace, name));
  const stored = yield* need(({ rows }) => Promise.all(ids.map(async (id) => rows.head("schedules", id))));
  const place = placer(rights, items.workflows);
  const saved: Saved[] = [];
  for (const [index, { body }] of items.schedules.entries()) {
    const subject = step.join(yield* schedules.open(ids[index] ?? "", stored[index]));
    const { edits } = step;
    try {
      saved.push(yield* save(subject, { place, body, isApplied: true }));
    } catch (error) {
      throw within(`schedules[${index}]`, error);
    }
    if (step.edits === edits) step.subjects.delete(subject.id);
  }
  return saved;
}

/** Through their step, as a dry run has stored none of the calendars that came with them. */
function* scheduleWarnings(step: Step, saved: readonly Saved[], items: Items): Deciding<Problem[]> {
  const warnings: Problem[] = [];
  const workflows = new Set(items.workflows.map(({ name }) => name));
  for (const [index, { head }] of saved.entries()) {
    const missing = workflows.has(head.schedule.startWorkflowRequest.name) ? [] : yield* missingWorkflow(head);
    for (const message of [...(yield* warningsOf(head, step.now, step)), ...missing])
      warnings.push({ path: `schedules[${index}]`, message });
  }
  return warnings;
}

function changeOf(kind: ApplyKind, { name, version }: Named, difference: Difference): AppliedChange {
  const action = !difference.before ? "CREATED" : isUnchanged(difference) ? "UNCHANGED" : "UPDATED";
  return {
    kind,
    name,
    version,
    action,
    before: difference.before as JsonObject | undefined,
    after: difference.after as JsonObject,
  };
}

export function applyRoutes(route: Route, services: Services): void {
  const { catalog } = services;
  route(
    "POST /apply",
    {
      summary: "Create or replace definitions of every kind, all or none",
      needs: "define",
      body: applyRequestSchema,
      reply: applyReplySchema,
    },
    async (call): Promise<ApplyReply> => {
      const { namespace, rights, body } = call;
      const named = (item: JsonObject): string => parse(nameSchema, item.name, "name");
      const items = {
        taskDefs: readEach("taskDefs", body.taskDefs, (item) => parse(taskDefSchema, item)),
        workflows: readEach("workflows", body.workflows, (item) => parse(workflowDefSchema, item)),
        eventHandlers: readEach("eventHandlers", body.eventHandlers, (item) => parse(eventHandlerSchema, item)),
        calendars: readEach("calendars", body.calendars, (item) =>
          calendarFrom(named(item), parse(calendarRequestSchema, item)),
        ),
        schedules: readEach("schedules", body.schedules, (item) => ({ name: named(item), body: item })),
      };
      const warnings = [
        ...(await checkEach("taskDefs", items.taskDefs, checkTaskDef)),
        ...(await checkEach("workflows", items.workflows, (workflow) =>
          catalog.check(namespace, workflow, items.taskDefs),
        )),
        ...(await checkEach("eventHandlers", items.eventHandlers, (handler) => checkEventHandler(services, handler))),
      ];

      const all = Object.entries(items).flatMap(([kind, list]) =>
        list.map((item: Named & Shareable) => [kind as ApplyKind, item] as const),
      );
      const edits = all.flatMap(([kind, item]): Edit[] =>
        kind === "schedules" ? [] : [{ kind: STORED_AS[kind], name: item.name, version: item.version, body: item }],
      );
      let warning: Deciding<Problem[]> | undefined;
      function* alongside(step: Step): Deciding<Difference[]> {
        const saved = yield* saveSchedules(services, step, rights, items);
        warning = scheduleWarnings(step, saved, items);
        return saved;
      }
      const titles = items.schedules.map(({ name }) => `schedule ${name}`);
      const differences = await edit(services, call, edits, { alongside, titles, isDryRun: body.dryRun });
      return {
        changes: all.map(([kind, item], index) => changeOf(kind, item, differences[index] as Difference)),
        warnings: [...warnings, ...(warning ? await drive(warning, services.runtime.sources) : [])],
      };
    },
  );
}
