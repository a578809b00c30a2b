import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parsePath, valueAt, withValue } from "../../console/src/drafts/json-paths.ts";
import {
  canMove,
  duplicate,
  insert,
  move,
  nextPlace,
  placesIn,
  remove,
  rename,
} from "../../console/src/editor/edits.ts";
import { newTasks } from "../../console/src/editor/new-tasks.ts";
import { referencesFor, stepsOf } from "../../console/src/editor/references.ts";
import { conciseDefinition } from "../../console/src/workflows/defaults.ts";
import type { JsonObject } from "../../src/model/json.ts";
import { workflowDefSchema } from "../../src/model/workflow-def.ts";
import { everythingElse, fulfilment, task } from "./definitions.ts";

const order = fulfilment as unknown as JsonObject;
const of = (...tasks: object[]) => ({ tasks }) as JsonObject;
const refsOf = (definition: JsonObject) => stepsOf(definition).map(({ ref }) => ref);
const stepOf = (definition: JsonObject, ref: string) => stepsOf(definition).find((step) => step.ref === ref)!;
const renamed = (definition: JsonObject, from: string, to: string) =>
  rename(definition, stepOf(definition, from), to).value;

describe("renaming a reference", () => {
  it("rewrites what names it, and nothing that only looks alike", () => {
    const inputParameters = { a: "${order.output.id}/${order['output']}", b: ["${orders.output}", "$${order.output}"] };
    const embedded = { workflowDefinition: { outputParameters: { own: "${order.output}" } } };
    const before = of(task("order"), task("next", "SUB_WORKFLOW", { inputParameters, subWorkflowParam: embedded }));
    expect(stepOf(renamed(before, "order", "$&订单"), "next").task).toMatchObject({
      inputParameters: { a: "${$&订单.output.id}/${$&订单['output']}", b: inputParameters.b },
      subWorkflowParam: embedded,
    });
  });

  it("follows into joins and the workflow's output", () => {
    const after = renamed(renamed(order, "charge", "pay"), "ship", "send");
    expect(stepOf(after, "prepared").task.joinOn).toEqual(["pay", "settle"]);
    expect(after.outputParameters).toEqual({ tracking: "${send.output.tracking}" });
  });

  it("follows into the condition of a loop that holds the task, and of no other", () => {
    const loopCondition = "$.poll.done || $['poll'].gone || $.polls > 3 || $.limit";
    const before = of(task("limit"), task("loop", "DO_WHILE", { loopCondition, loopOver: [task("poll")] }));
    expect(stepOf(renamed(renamed(before, "poll", "ask-again"), "limit", "most"), "loop").task.loopCondition).toBe(
      '$["ask-again"].done || $["ask-again"].gone || $.polls > 3 || $.limit',
    );
  });
});

describe("a join that names the end of each branch", () => {
  const joinOn = ({ value }: { value: JsonObject }) => stepOf(value, "prepared").task.joinOn;
  const endOfFirst = ["tasks", 2, "forkTasks", 0, 1];

  it("follows the ends as they change", () => {
    expect(joinOn(insert(order, endOfFirst, newTasks("NOOP")))).toEqual(["noop", "settle"]);
    expect(joinOn(remove(order, stepOf(order, "settle").path))).toEqual(["charge", "reserve_stock"]);
  });

  it("waits for whole branches once one ends in a switch", () => {
    expect(joinOn(insert(order, endOfFirst, newTasks("SWITCH")))).toEqual([]);
  });

  it("is left alone when it names only some", () => {
    const some = withValue(order, ["tasks", 3, "joinOn"], ["charge"]);
    expect(joinOn(insert(some, endOfFirst, newTasks("NOOP")))).toEqual(["charge"]);
  });

  it("is copied with its fork, and then names the copies", () => {
    const { value } = duplicate(order, stepOf(order, "prepared").path);
    expect(stepOf(value, "prepared_2").task.joinOn).toEqual(["charge_2", "settle_2"]);
    expect(joinOn({ value })).toEqual(["charge", "settle"]);
  });
});

describe("moving tasks", () => {
  it("loses none, selects the one that moved, and keeps each fork before its join", () => {
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.nat(), fc.nat()), { maxLength: 12 }), (choices) => {
        let definition = order;
        for (const [which, where] of choices) {
          const [steps, places] = [stepsOf(definition), placesIn(definition)];
          const [step, place] = [steps[which % steps.length]!, places[where % places.length]!];
          if (!canMove(definition, step.path, place)) continue;
          const { value, selected } = move(definition, step.path, place);
          expect(valueAt(value, [...selected!, "taskReferenceName"])).toBe(step.ref.replace("prepared", "prepare"));
          definition = value;
        }
        expect(refsOf(definition).sort()).toEqual(refsOf(order).sort());
        const fork = stepOf(definition, "prepare").path;
        expect(stepOf(definition, "prepared").path).toEqual(fork.with(-1, Number(fork.at(-1)) + 1));
      }),
      { seed: 5, numRuns: 150 },
    );
  });

  it("reaches every place step by step", () => {
    let { value, selected } = insert(order, ["tasks", 0], newTasks("NOOP"));
    const visited = [selected];
    for (let place; (place = nextPlace(value, selected!, 1)); visited.push(selected)) {
      ({ value, selected } = move(value, selected!, place));
    }
    expect(visited).toEqual(placesIn(order));
  });
});

it("offers a task only the outputs of what can have run before it", () => {
  const roots = referencesFor(order, stepOf(order, "settle"), []).map((reference) => reference.split(".")[0]);
  expect([...new Set(roots)]).toEqual(["workflow", "reserve_stock", "approve", "order"]);
});

it("reads the server's paths, and treats any key as data", () => {
  expect(parsePath('tasks[1].decisionCases["a.\\"b]"][0].name')).toEqual([
    "tasks",
    1,
    "decisionCases",
    'a."b]',
    0,
    "name",
  ]);
  expect(JSON.stringify(withValue({}, ["__proto__", "constructor"], 1))).toBe('{"__proto__":{"constructor":1}}');
});

it.each([fulfilment, everythingElse])("leaves out of $name only what the server fills in again", (definition) => {
  const stored = workflowDefSchema.parse(definition);
  expect(workflowDefSchema.parse(conciseDefinition(stored))).toEqual(stored);
  expect(conciseDefinition(stored)).toEqual({ ...definition, version: 1 });
});
