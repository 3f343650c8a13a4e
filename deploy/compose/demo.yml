# The stack on a generated history:
#
#   docker compose -f docker-compose.yml -f deploy/compose/demo.yml up --build
#
# A project of its own keeps that history out of the real ledger.
name: benchtail-demo

services:
  benchtail:
    command:
      - demo
      - --drops=/drops
      - --data=/data
      - --listen=0.0.0.0:9877
      - --external-url=http://127.0.0.1:9877
      - --grafana-url=http://127.0.0.1:3000
      - --prometheus=http://prometheus:9090
      - --allow-deletes
    volumes:
      # The history is written here, once.
      - drops:/drops

volumes:
  drops:
