# All layers have the load's slot. Each starts when those below it have succeeded.
kind: Job
name: sales
handler: sales
schedule:
  cronExpression: "0 2 * * *"
  dateInputs:
    day: { offset: -1d }
  dependsOn:
    - schedule: load
---
# A running total also needs its own day before.
kind: Job
name: totals
handler: totals
schedule:
  cronExpression: "0 2 * * *"
  dateInputs:
    day: { offset: -1d }
  dependsOn:
    - schedule: sales
    - schedule: totals
