# No reading may be lost. Stop the server for a minute: when it is back, every slot in between runs, oldest first.
kind: Schedule
name: meter-readings
cronExpression: "*/15 * * * * *"
runCatchupScheduleInstances: true
startWorkflowRequest:
  name: read_meter
---
kind: Workflow
name: read_meter
tasks:
  - name: measure_delay
    taskReferenceName: delay
    type: INLINE
    inputParameters:
      due: ${workflow.input._scheduledTime}
      started: ${workflow.input._executedTime}
      expression: Math.floor(($.started - $.due) / 1000)
outputParameters:
  secondsLate: ${delay.output.result}
