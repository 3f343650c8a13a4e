# mkdir -p drops && docker compose up --build
#
# Then copy result files into ./drops and open http://127.0.0.1:3000.
# docs/deploy.md explains the settings, and the variations in deploy/compose.
name: benchtail

x-health: &health
  interval: 10s
  timeout: 5s
  start_period: 2m

services:
  benchtail:
    build:
      context: .
      dockerfile: deploy/Dockerfile
    command:
      - serve
      - --drops=/drops
      - --data=/data
      - --listen=0.0.0.0:9877
      - --external-url=http://127.0.0.1:9877
      - --grafana-url=http://127.0.0.1:3000
      - --prometheus=http://prometheus:9090
      - --allow-deletes
    environment:
      # It listens beyond loopback, so uploads and triage need a token.
      BENCHTAIL_TOKEN: ${BENCHTAIL_TOKEN:-}
    ports: ["127.0.0.1:9877:9877"]
    volumes:
      - ${BENCHTAIL_DROPS:-./drops}:/drops:ro
      - benchtail:/data
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO/dev/null, "http://127.0.0.1:9877/-/ready"]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.14.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.enable-remote-write-receiver
      # Lets benchtail delete what has been retracted.
      - --web.enable-admin-api
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO/dev/null, "http://127.0.0.1:9090/-/ready"]
    restart: unless-stopped

  alertmanager:
    image: prom/alertmanager:v0.34.0
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      # Longer than repeat_interval: an alert is sent again once it is forgotten.
      - --data.retention=720h
      - --cluster.listen-address=
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ./deploy/alertmanager:/etc/alertmanager:ro
      - alertmanager:/alertmanager
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO/dev/null, "http://127.0.0.1:9093/-/ready"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:13.2.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/benchtail-overview.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      # Not provisioning/alerting: Prometheus evaluates the same rules.
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO/dev/null, "http://127.0.0.1:3000/api/health"]
    restart: unless-stopped

volumes:
  benchtail:
  prometheus:
  alertmanager:
  grafana:
