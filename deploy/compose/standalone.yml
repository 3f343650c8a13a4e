# Grafana on benchtail alone:
#
#   docker compose -f docker-compose.yml -f deploy/compose/standalone.yml up --build
name: benchtail-standalone

services:
  benchtail:
    command:
      - serve
      - --drops=/drops
      - --data=/data
      - --listen=0.0.0.0:9877
      - --external-url=http://127.0.0.1:9877
      - --grafana-url=http://127.0.0.1:3000
    environment:
      # Nothing evaluates rules here, so alerts go to this webhook if it is set.
      BENCHTAIL_WEBHOOK:

  prometheus: !reset null
  alertmanager: !reset null

  grafana:
    volumes:
      - ./deploy/compose/standalone/datasources:/etc/grafana/provisioning/datasources:ro
