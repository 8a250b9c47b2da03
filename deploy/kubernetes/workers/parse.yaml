apiVersion: apps/v1
kind: Deployment
metadata:
  name: parse
spec:
  replicas: 2
  selector:
    matchLabels: {app: parse}
  template:
    metadata:
      labels: {app: parse}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: parse
          image: sensestream
          args: [worker, parse, --metrics-port, "9600"]
          envFrom:
            - configMapRef: {name: sensestream}
            - secretRef: {name: sensestream, optional: true}
          ports:
            - {name: parse, containerPort: 9600}
          startupProbe:
            httpGet: {path: /live, port: parse}
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /live, port: parse}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /ready, port: parse}
            timeoutSeconds: 10
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
# Headless, like the other workers' services, so that Prometheus finds each replica in DNS.
apiVersion: v1
kind: Service
metadata:
  name: parse
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: parse}
  ports:
    - {name: metrics, port: 9600}
