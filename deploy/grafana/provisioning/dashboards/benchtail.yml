apiVersion: 1

providers:
  - name: benchtail
    type: file
    folder: Benchmarks
    options:
      path: /etc/grafana/dashboards
