# Every run fails. The next slot fires all the same, until three in a row have failed and the schedule pauses itself.
kind: Schedule
name: broken-export
cronExpression: "*/20 * * * * *"
pauseAfterFailures: 3
startWorkflowRequest:
  name: broken_export
---
kind: Workflow
name: broken_export
tasks:
  - name: give_up
    taskReferenceName: give_up
    type: TERMINATE
    inputParameters:
      terminationStatus: FAILED
      terminationReason: The export's disk is full
