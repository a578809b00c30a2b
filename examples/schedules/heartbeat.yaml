# The plainest schedule: a run at the top of every minute.
kind: Schedule
name: heartbeat
cronExpression: "* * * * *"
startWorkflowRequest:
  name: heartbeat
---
kind: Workflow
name: heartbeat
tasks:
  - { name: beat, taskReferenceName: beat, type: NOOP }
outputParameters:
  aliveAt: ${workflow.input._periodEnd}
