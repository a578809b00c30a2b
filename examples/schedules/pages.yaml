# A loop inside each run: it takes 20 rows a pass, a second apart, until it has them all.
kind: Schedule
name: pages
every: 45s
startWorkflowRequest:
  name: read_pages
  input:
    rows: 70
---
kind: Workflow
name: read_pages
tasks:
  - name: each_page
    taskReferenceName: pages
    type: DO_WHILE
    inputParameters: { rows: "${workflow.input.rows}" }
    loopCondition: $.pages.iteration * 20 < $.rows
    loopOver:
      - { name: read_page, taskReferenceName: page, type: WAIT, inputParameters: { duration: 1s } }
outputParameters:
  pages: ${pages.output.iteration}
