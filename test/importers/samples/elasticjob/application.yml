server:
  port: 8081
elasticjob:
  reg-center:
    server-lists: zk1:2181
    namespace: orders
  jobs:
    # 按城市分片
    closeOrders:
      elastic-job-class: com.example.CloseOrdersJob
      cron: 0 0/5 * * * ?
      time-zone: GMT+08:00
      sharding-total-count: 3
      sharding-item-parameters: 0=北京, 2=广州
      job-parameter: 007
      failover: true
      misfire: true
      job-error-handler-type: DINGTALK
    rotateLogs:
      elasticJobType: SCRIPT
      cron: 0 0 3 * * ?
      shardingTotalCount: 2
      shardingItemParameters: 0=a,1=b
      props:
        script.command.line: /opt/bin/rotate "all logs" *
    ping:
      elasticJobType: HTTP
      jobBootstrapBeanName: pingBean
      shardingTotalCount: 1
      props:
        http:
          uri: http://127.0.0.1:8081/ping
          method: POST
          data: source=job
