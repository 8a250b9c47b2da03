# The store's volumes with no worker on them, for `restore` and `rewind`. See docs/operations.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: maintenance
spec:
  replicas: 0
  selector:
    matchLabels: {app: maintenance}
  template:
    metadata:
      labels: {app: maintenance}
    spec:
      shareProcessNamespace: true # as process 1, sleep would ignore SIGTERM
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
        - name: maintenance
          image: sensestream
          command: [sleep, infinity]
          workingDir: /backups
          envFrom:
            - configMapRef: {name: sensestream}
            - secretRef: {name: sensestream, optional: true}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 12Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: models, mountPath: /models}
            - {name: backups, mountPath: /backups}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: data-store-0}
        - name: models
          persistentVolumeClaim: {claimName: models}
        - name: backups
          persistentVolumeClaim: {claimName: backups}
