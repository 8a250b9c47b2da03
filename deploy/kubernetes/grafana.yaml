apiVersion: apps/v1
kind: Deployment
metadata:
  name: grafana
spec:
  selector:
    matchLabels: {app: grafana}
  template:
    metadata:
      labels: {app: grafana}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 472
        runAsGroup: 472
        fsGroup: 472
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: grafana
          image: grafana/grafana:12.2.0
          envFrom:
            - configMapRef: {name: grafana-settings}
          ports:
            - {name: http, containerPort: 3000}
          startupProbe:
            httpGet: {path: /api/health, port: http}
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /api/health, port: http}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /api/health, port: http}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/grafana}
            - name: files
              subPath: datasource.yml
              mountPath: /etc/grafana/provisioning/datasources/sensestream.yml
            - name: files
              subPath: provider.yml
              mountPath: /etc/grafana/provisioning/dashboards/sensestream.yml
            - name: files
              subPath: dashboard.json
              mountPath: /etc/grafana/dashboards/sensestream.json
      volumes:
        - name: data
          emptyDir: {}
        - name: files
          configMap: {name: grafana-files}
---
apiVersion: v1
kind: Service
metadata:
  name: grafana
spec:
  selector: {app: grafana}
  ports:
    - {name: grafana, port: 3000}
