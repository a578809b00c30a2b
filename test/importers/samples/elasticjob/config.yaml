cron: 0 30 1 ? * 1
description: 同步库存
disabled: true
failover: false
jobExtraConfigurations:
  - !!org.apache.shardingsphere.elasticjob.tracing.yaml.YamlTracingConfiguration
    type: RDB
jobName: syncStock
jobParameter: ""
maxTimeDiffSeconds: -1
misfire: false
monitorExecution: true
overwrite: false
props:
  streaming.process: "true"
reconcileIntervalMinutes: 10
shardingItemParameters: ""
shardingTotalCount: 4
staticSharding: false
