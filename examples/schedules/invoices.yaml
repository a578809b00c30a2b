# Each night's run bills the day before. It learns its dates from its slot, so a late run bills the same day. Try:
#   downbeat schedule backfill invoices --from 2024-02-28 --to 2024-03-01 --follow
kind: Schedule
name: invoices
cronExpression: "0 2 * * *"
zoneId: Asia/Shanghai
dateInputs:
  day: { format: yyyyMMdd, offset: -1d }
startWorkflowRequest:
  name: invoices
  input:
    currency: CNY
---
kind: Workflow
name: invoices
tasks:
  - { name: bill, taskReferenceName: bill, type: NOOP }
outputParameters:
  file: invoices-${workflow.input.day}-${workflow.input.currency}.csv
  covers: ${workflow.input._periodStart} to ${workflow.input._periodEnd}
  startedBy: ${workflow.input._startedByScheduler}
