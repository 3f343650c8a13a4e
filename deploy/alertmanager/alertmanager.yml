route:
  receiver: team
  # No grouping: an alert already stands for a whole incident. In a group, the
  # others would be sent again whenever one began or ended.
  group_by: ["..."]
  group_wait: 30s
  group_interval: 5m
  # A weekly reminder. Keep --data.retention longer than this.
  repeat_interval: 7d

templates: [slack.tmpl]

receivers:
  # This receiver sends nowhere until you give it a destination:
  # https://prometheus.io/docs/alerting/latest/configuration/#receiver
  - name: team
    # slack_configs:
    #   - {api_url_file: /etc/alertmanager/slack-url, send_resolved: true}
    # webhook_configs:
    #   - url: https://chat.example.org/hooks/benchmarks
