apiVersion: apps/v1
kind: Deployment
metadata:
  name: disambiguate
spec:
  replicas: 2
  selector:
    matchLabels: {app: disambiguate}
  template:
    metadata:
      labels: {app: disambiguate}
    spec:
      # The models' volume is on one node. If the store leaves it, follow-store moves these pods.
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchExpressions:
                  - {key: app, operator: In, values: [store, maintenance]}
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: disambiguate
          image: sensestream
          args: [worker, disambiguate, --metrics-port, "9900"]
          envFrom:
            - configMapRef: {name: sensestream}
            - secretRef: {name: sensestream, optional: true}
          ports:
            - {name: disambiguate, containerPort: 9900}
          startupProbe:
            httpGet: {path: /live, port: disambiguate}
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /live, port: disambiguate}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /ready, port: disambiguate}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 500m, memory: 768Mi}
            limits: {memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: models, mountPath: /models}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: models}
---
apiVersion: v1
kind: Service
metadata:
  name: disambiguate
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: disambiguate}
  ports:
    - {name: metrics, port: 9900}
