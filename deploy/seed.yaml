kind: Workflow
name: hello
tasks:
  - { name: greet, taskReferenceName: greet, type: NOOP }
outputParameters:
  greeting: Hello at ${workflow.input._periodEnd}
---
kind: Schedule
name: hello-every-minute
cronExpression: "* * * * *"
zoneId: UTC
startWorkflowRequest: { name: hello }
