# Changes to one order are applied in turn. A repeat, or one that a newer has overtaken, is not applied.
kind: EventHandler
name: order-changed
event: webhook:order-changed
active: true
dedupe:
  key: ${id}/${version}
orderBy:
  key: ${id}
  time: ${version}
  dropOlder: true
actions:
  - action: start_workflow
    start_workflow:
      name: change-order
      input:
        id: ${id}
        day: ${day}
        customer: ${customer}
        cents: ${cents}
---
kind: Job
name: change-order
handler: change-order
retryCount: 3
retryDelaySeconds: 10
---
kind: Job
name: report
handler: report
