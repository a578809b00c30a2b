kind: Job
name: disk-space
command: df -h .
schedule:
  cronExpression: "0 * * * *"
---
kind: Job
name: archive
handler: archive
input:
  folder: examples/shell
schedule:
  cronExpression: "30 2 * * *"
  overlapPolicy: SKIP
