# A StatefulSet never runs two pods on the ledger, even while a node is lost.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: benchtail
spec:
  serviceName: benchtail
  replicas: 1
  # By default, a pod that never gets ready would not be replaced by a corrected one.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: benchtail}
  template:
    metadata:
      labels: {app.kubernetes.io/name: benchtail}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        fsGroup: 65534
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: benchtail
          image: benchtail
          args:
            - serve
            - --listen=0.0.0.0:9877
            - --drops=/var/lib/benchtail/drops
            - --data=/var/lib/benchtail/data
            - --config=/etc/benchtail/benchtail.yml
          env:
            # Without a token the daemon runs, and takes no uploads and no triage.
            - name: BENCHTAIL_TOKEN
              valueFrom:
                secretKeyRef: {name: benchtail, key: token, optional: true}
            - name: BENCHTAIL_UPLOAD_TOKEN
              valueFrom:
                secretKeyRef: {name: benchtail, key: upload-token, optional: true}
          ports:
            - {name: http, containerPort: 9877}
          # Nothing is served while a ledger is opened or upgraded.
          startupProbe:
            httpGet: {path: /-/healthy, port: http}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /-/healthy, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /-/ready, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/benchtail}
            - {name: config, mountPath: /etc/benchtail, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        # The Secret's files are beside the settings, which can so name them by a relative path.
        - name: config
          projected:
            sources:
              - configMap: {name: benchtail-config}
              - secret: {name: benchtail, optional: true}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: benchtail
spec:
  selector: {app.kubernetes.io/name: benchtail}
  # There is no other pod, and one that is not ready still answers queries and says what is wrong.
  publishNotReadyAddresses: true
  ports:
    - {name: http, port: 9877, targetPort: http}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: benchtail
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: benchtail}
  endpoints:
    - port: http
      path: /metrics
      interval: 30s
      relabelings:
        # By default this is the pod's address, so each restart would begin every series anew.
        - {sourceLabels: [__meta_kubernetes_namespace, __meta_kubernetes_pod_name], separator: /, targetLabel: instance}
