apiVersion: v1
kind: ConfigMap
metadata:
  name: report-settings
data:
  region: 华东
---
# 每天早上生成报表
apiVersion: batch/v1
kind: CronJob
metadata:
  name: report
  namespace: billing
spec:
  schedule: "30 6 * * *"
  timeZone: Asia/Shanghai
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 200
  successfulJobsHistoryLimit: 5
  failedJobsHistoryLimit: 0
  jobTemplate:
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: 900
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: reporter
          containers:
            - name: report
              image: example.com/report:1.4
              command: ["/bin/sh", "-c"]
              args: ["report --title '$(TITLE)' --day $(date +%F)"]
              env:
                - name: TITLE
                  value: 每日 报表
                - name: PASSWORD
                  valueFrom:
                    secretKeyRef: { name: db, key: password }
              resources:
                limits: { cpu: 500m, memory: 256Mi }
              volumeMounts:
                - { name: out, mountPath: /out }
                - { name: scripts, mountPath: /scripts }
          volumes:
            - name: out
              hostPath: { path: /srv/reports }
            - name: scripts
              configMap:
                name: scripts
                defaultMode: 0755
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: report
  namespace: shop
spec:
  schedule: "@hourly"
  suspend: true
  concurrencyPolicy: Replace
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: report
              image: shop-report
