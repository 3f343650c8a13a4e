apiVersion: 1

datasources:
  - name: VictoriaMetrics
    uid: benchtail-victoriametrics
    type: prometheus
    access: proxy
    url: http://victoriametrics:8428
    isDefault: true
    jsonData:
      httpMethod: POST
      timeInterval: 30s
      manageAlerts: false

  # The same series, answered from the ledger.
  - name: benchtail
    uid: benchtail
    type: prometheus
    access: proxy
    url: http://benchtail:9877
    jsonData:
      httpMethod: POST
      manageAlerts: false
