# The first layer: yesterday's export, as soon as it is there.
kind: Workflow
name: load
dag: true
tasks:
  - name: orders_file
    taskReferenceName: orders_file
    type: SENSOR
    inputParameters:
      file: orders-${workflow.input.day}.csv
      intervalSeconds: 2
      timeoutSeconds: 14400
  - name: customers_file
    taskReferenceName: customers_file
    type: SENSOR
    inputParameters:
      file: customers.csv
      intervalSeconds: 2
      timeoutSeconds: 14400
  - name: load-customers
    taskReferenceName: customers
    type: JOB
    dependsOn: [customers_file]
    inputParameters:
      path: ${customers_file.output.file.path}
  - name: load-orders
    taskReferenceName: orders
    type: JOB
    dependsOn: [orders_file, customers]
    inputParameters:
      path: ${orders_file.output.file.path}
      day: ${workflow.input.day}
  - name: check
    taskReferenceName: check
    type: CONDITION
    dependsOn: [orders]
    conditions:
      - case: filled
        expression: "#taskResult.rows > 0"
  - name: notify
    taskReferenceName: was_empty
    type: JOB
    dependsOn: [{ task: check, case: otherwise }]
    inputParameters:
      text: There were no orders on ${workflow.input.day}
  - name: notify
    taskReferenceName: has_failed
    type: JOB
    dependsOn: [{ task: orders, on: FAILURE }]
    inputParameters:
      text: The orders of ${workflow.input.day} could not be loaded
---
kind: Schedule
name: load
cronExpression: "0 2 * * *"
dateInputs:
  day: { offset: -1d }
startWorkflowRequest:
  name: load
---
kind: Job
name: load-customers
handler: load-customers
---
kind: Job
name: load-orders
handler: load-orders
---
kind: Job
name: notify
handler: notify
