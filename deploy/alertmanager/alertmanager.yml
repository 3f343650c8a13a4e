route:
  receiver: team
  # One notification for one incident, however many workloads it slowed.
  group_by: [suite, incident_id]
  group_wait: 30s
  group_interval: 5m
  # A weekly reminder. Keep --data.retention longer than this.
  repeat_interval: 7d

receivers:
  # This receiver sends nowhere until you give it a destination:
  # https://prometheus.io/docs/alerting/latest/configuration/#receiver
  - name: team
    # webhook_configs:
    #   - url: https://chat.example.org/hooks/benchmarks
