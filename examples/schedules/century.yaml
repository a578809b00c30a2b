# Fires only inside a window, which includes both its ends. To move them:
#   downbeat schedule save century --from "2030-01-01 09:00" --until 2030-01-31
kind: Schedule
name: century
cronExpression: "*/30 * * * * *"
scheduleStartTime: 978307200000 # 2001-01-01 00:00 UTC
scheduleEndTime: 4133980800000 # 2101-01-01 00:00 UTC
startWorkflowRequest:
  name: mark_the_date
---
kind: Workflow
name: mark_the_date
tasks:
  - { name: mark, taskReferenceName: mark, type: NOOP }
outputParameters:
  date: ${workflow.input._scheduledDate}
