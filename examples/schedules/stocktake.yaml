# Counts two warehouses side by side, and adds them up when both are done.
kind: Schedule
name: stocktake
cronExpression: "10 * * * * *"
startWorkflowRequest:
  name: stocktake
  input:
    north: [12, 30]
    south: [5, 8, 3]
---
kind: Workflow
name: stocktake
tasks:
  - name: both_sites
    taskReferenceName: sites
    type: FORK_JOIN
    forkTasks:
      - - name: count_north
          taskReferenceName: north
          type: JSON_JQ_TRANSFORM
          inputParameters: { shelves: "${workflow.input.north}", queryExpression: .shelves | add }
      - - name: count_south
          taskReferenceName: south
          type: JSON_JQ_TRANSFORM
          inputParameters: { shelves: "${workflow.input.south}", queryExpression: .shelves | add }
  - { name: counted, taskReferenceName: counted, type: JOIN, joinOn: [north, south] }
  - name: add_up
    taskReferenceName: total
    type: INLINE
    inputParameters:
      north: ${north.output.result}
      south: ${south.output.result}
      expression: $.north + $.south
outputParameters:
  items: ${total.output.result}
