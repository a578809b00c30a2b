/** Definitions of the kind that users write, which between them hold every operator. */
import type { WorkflowDefInput, WorkflowTaskInput } from "../../src/sdk/index.ts";

export function task(ref: string, type = "SIMPLE", fields: Partial<WorkflowTaskInput> = {}): WorkflowTaskInput {
  return { name: ref, taskReferenceName: ref, type, ...fields };
}

export const fulfilment: WorkflowDefInput = {
  name: "order_fulfilment",
  description: "Charges an order, reserves its stock and ships each parcel",
  ownerEmail: "orders@example.com",
  timeoutSeconds: 86_400,
  inputParameters: ["orderId"],
  outputParameters: { tracking: "${ship.output.tracking}" },
  tasks: [
    task("order", "SIMPLE", { name: "load_order", inputParameters: { id: "${workflow.input.orderId}" } }),
    task("risk", "SWITCH", {
      evaluatorType: "value-param",
      expression: "level",
      inputParameters: { level: "${order.output.risk}" },
      decisionCases: {
        review: [task("approve", "HUMAN")],
        fraud: [task("reject", "TERMINATE", { inputParameters: { terminationStatus: "FAILED" } })],
      },
    }),
    task("prepare", "FORK_JOIN", {
      forkTasks: [
        [task("charge", "HTTP", { inputParameters: { uri: "${workflow.input.payments}", method: "POST" } })],
        [task("reserve_stock"), task("settle", "WAIT", { inputParameters: { duration: "30s" } })],
      ],
    }),
    task("prepared", "JOIN", { joinOn: ["charge", "settle"] }),
    task("parcels", "DO_WHILE", { items: "${order.output.parcels}", loopOver: [task("label"), task("ship")] }),
    task("shipped", "EVENT", { sink: "conductor:shipped" }),
  ],
};

export const everythingElse: WorkflowDefInput = {
  name: "每日对账",
  description: "核对前一天各渠道的支付流水，并把差异发给财务",
  tasks: [
    task("channels", "INLINE", {
      inputParameters: { evaluatorType: "javascript", expression: "['alipay', 'wechat']" },
    }),
    task("each", "FORK_JOIN_DYNAMIC", {
      inputParameters: { forkTaskName: "reconcile", forkTaskInputs: "${channels.output.result}" },
    }),
    task("all", "JOIN"),
    task("total", "JSON_JQ_TRANSFORM", {
      inputParameters: { queryExpression: "[.parts[].sum] | add", parts: "${all.output}" },
    }),
    task("isOff", "LAMBDA", {
      inputParameters: { scriptExpression: "return $.sum != 0", sum: "${total.output.result}" },
    }),
    task("route", "DECISION", {
      caseValueParam: "off",
      inputParameters: { off: "${isOff.output.result}" },
      decisionCases: {
        true: [task("report", "SUB_WORKFLOW", { subWorkflowParam: { name: "order_fulfilment", version: 1 } })],
      },
      defaultCase: [task("nothing", "NOOP")],
    }),
    task("routed", "EXCLUSIVE_JOIN", { joinOn: ["report", "nothing"] }),
    task("remember", "SET_VARIABLE", { inputParameters: { sum: "${total.output.result}" } }),
    task("notify", "DYNAMIC", { dynamicTaskNameParam: "via", inputParameters: { via: "${workflow.input.via}" } }),
    task("archive", "START_WORKFLOW", { inputParameters: { startWorkflow: { name: "archive", input: {} } } }),
  ],
};
