import type { StartInput, WorkflowDefInput, WorkflowTaskInput } from "../sdk.ts";

function script(ref: string, expression: string, inputs: object = {}): WorkflowTaskInput {
  return {
    name: ref,
    taskReferenceName: ref,
    type: "INLINE",
    inputParameters: { evaluatorType: "javascript", expression, ...inputs },
  };
}

function wait(ref: string, duration: string): WorkflowTaskInput {
  return { name: ref, taskReferenceName: ref, type: "WAIT", inputParameters: { duration } };
}

const TOTAL = "${price.output.result}";

/** The server runs every task of it by itself: it needs no worker and no network. */
export function exampleWorkflow(description: string): WorkflowDefInput {
  return {
    name: "example_order",
    description,
    inputParameters: ["items"],
    outputParameters: { total: TOTAL, invoice: "${invoice.output.result}" },
    tasks: [
      script("price", "$.items.reduce((sum, item) => sum + item.price * item.count, 0)", {
        items: "${workflow.input.items}",
      }),
      {
        name: "size",
        taskReferenceName: "size",
        type: "SWITCH",
        evaluatorType: "javascript",
        expression: "$.total >= 100 ? 'large' : 'small'",
        inputParameters: { total: TOTAL },
        decisionCases: { large: [script("add_gift", "'stickers'")] },
        defaultCase: [script("add_postage", "5")],
      },
      {
        name: "prepare",
        taskReferenceName: "prepare",
        type: "FORK_JOIN",
        forkTasks: [[wait("pack", "4s")], [script("invoice", "'Please pay ' + $.total", { total: TOTAL })]],
      },
      { name: "ready", taskReferenceName: "ready", type: "JOIN", joinOn: ["pack", "invoice"] },
    ],
  };
}

export const EXAMPLE_INPUT: StartInput["input"] = {
  items: [
    { name: "Metronome", price: 48, count: 2 },
    { name: "Baton", price: 19, count: 1 },
  ],
};
