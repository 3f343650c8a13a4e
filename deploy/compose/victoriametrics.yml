# VictoriaMetrics and vmalert in place of Prometheus:
#
#   docker compose -f docker-compose.yml -f deploy/compose/victoriametrics.yml up --build
name: benchtail-victoriametrics

x-health: &health
  interval: 10s
  timeout: 5s
  start_period: 2m

services:
  benchtail:
    command:
      - serve
      - --drops=/drops
      - --data=/data
      - --listen=0.0.0.0:9877
      - --external-url=http://127.0.0.1:9877
      - --grafana-url=http://127.0.0.1:3000
      - --victoriametrics=http://victoriametrics:8428
      - --allow-deletes

  prometheus: !reset null

  victoriametrics:
    image: victoriametrics/victoria-metrics:v1.150.0
    command:
      - -storageDataPath=/storage
      # Older results are dropped without an error. The default is one month.
      - -retentionPeriod=10y
      # A result that is sent again must count once. A longer interval would merge runs.
      - -dedup.minScrapeInterval=1ms
      # A larger scrape is refused, and alerts stop. The default holds about 26,000 tracks.
      - -promscrape.maxScrapeSize=256MiB
      - -promscrape.config=/etc/victoriametrics/scrape.yml
    ports: ["127.0.0.1:8428:8428"]
    volumes:
      - ./deploy/compose/victoriametrics/scrape.yml:/etc/victoriametrics/scrape.yml:ro
      - victoriametrics:/storage
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO/dev/null, "http://127.0.0.1:8428/health"]
    restart: unless-stopped

  vmalert:
    image: victoriametrics/vmalert:v1.150.0
    command:
      - -rule=/etc/vmalert/rules.yml
      - -evaluationInterval=30s
      - -datasource.url=http://victoriametrics:8428
      - -notifier.url=http://alertmanager:9093
    ports: ["127.0.0.1:8880:8880"]
    volumes:
      - ./deploy/prometheus/rules.yml:/etc/vmalert/rules.yml:ro
    healthcheck:
      <<: *health
      test: [CMD, wget, -qO/dev/null, "http://127.0.0.1:8880/health"]
    restart: unless-stopped

  grafana:
    volumes:
      - ./deploy/compose/victoriametrics/datasources:/etc/grafana/provisioning/datasources:ro

volumes:
  victoriametrics:
