# A backup takes 25 seconds, and one is due every 10. The first schedule lets them pile up; the second skips slots.
kind: Schedule
name: backups-overlapping
cronExpression: "*/10 * * * * *"
startWorkflowRequest:
  name: backup
---
kind: Schedule
name: backups-one-at-a-time
cronExpression: "*/10 * * * * *"
overlapPolicy: SKIP
startWorkflowRequest:
  name: backup
---
kind: Workflow
name: backup
tasks:
  - { name: copy_files, taskReferenceName: copy, type: WAIT, inputParameters: { duration: 25s } }
