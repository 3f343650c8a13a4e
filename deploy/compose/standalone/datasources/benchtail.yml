apiVersion: 1

datasources:
  - name: benchtail
    uid: benchtail
    type: prometheus
    access: proxy
    url: http://benchtail:9877
    isDefault: true
    jsonData:
      httpMethod: POST
      manageAlerts: false
