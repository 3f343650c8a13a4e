global:
  scrape_interval: 30s
  evaluation_interval: 30s

storage:
  tsdb:
    # Results carry their commit's time, so nearly all of them arrive out of
    # order. Keep this as long as the retention.
    out_of_order_time_window: 10y
    # Before Prometheus 3.11, leave this out and pass --storage.tsdb.retention.time=10y.
    retention:
      time: 10y

rule_files:
  - rules.yml

# History arrives by remote write. What holds now, such as steps, is scraped.
scrape_configs:
  - job_name: benchtail
    static_configs:
      - targets: ["benchtail:9877"]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]
