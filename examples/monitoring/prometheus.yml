rule_files:
  - rules.yml

scrape_configs:
  - job_name: downbeat
    # Every node, not the load balancer: each counts its own work.
    static_configs:
      - targets: ["127.0.0.1:8080"]
    # With log-in on: downbeat token create prometheus --role viewer --group '*' > downbeat.token
    # authorization:
    #   credentials_file: downbeat.token
