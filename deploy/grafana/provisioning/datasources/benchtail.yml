apiVersion: 1

datasources:
  - name: Prometheus
    uid: benchtail-prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData:
      httpMethod: POST
      timeInterval: 30s

  # The same series, answered from the ledger.
  - name: benchtail
    uid: benchtail
    type: prometheus
    access: proxy
    url: http://benchtail:9877
    jsonData:
      httpMethod: POST
      manageAlerts: false
